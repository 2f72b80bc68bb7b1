"""llama-server and Ollama themselves, on this machine, with the small model."""

import os
import signal
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from harness import errors_of, eventually, tool, tp_fp_fn
from served import free_port

pytestmark = pytest.mark.server

CAPITALS = {
    "prompt": "What is the capital of {input}? Answer with one word.",
    "examples": [{"input": "Italy", "answer": "Rome"}, {"input": "France", "answer": "Paris"}],
    "choices": {"Paris": True, "Rome": False},
    "threshold": 0.5,
}
PLAIN = {"template": "plain", "prompt": "The capital of {input} is", "choices": {" Paris": True, " Rome": False}}
COUNTRY = [{"label": "country", "message": "A country."}]
FINDINGS = {"labels": ["country"], "examples": [{"input": "France", "answer": COUNTRY}] * 2, "max_tokens": 40}
# Like Qwen3's, each opens a reasoning block unless thinking is turned off.
JINJA_TEMPLATE = """
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif -%}
{{ message.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% if enable_thinking is not defined or enable_thinking %}<think>
{% endif %}{% endif %}"""
OLLAMA_TEMPLATE = """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if or .Think (not .IsThinkSet) }}<think>
{{ end }}"""


@contextmanager
def serving(command, page, env=None):
    def is_up():
        assert process.poll() is None, "it has exited"
        with suppress(OSError), urllib.request.urlopen(page):
            return True

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, start_new_session=True, **quiet) as process:
        try:
            eventually(is_up)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ask(box, detector, *inputs):
    cases = [{"id": text[:6], "input": text, "expected": text == "France"} for text in inputs]
    return box.project(cases, detector=detector | {"timeout": 60, "retries": 0}).report()


def test_llama_server_with_a_reasoning_template(box, model):
    port, template = free_port(), box.put("chat.jinja", JINJA_TEMPLATE)
    command = [tool("llama-server"), "-m", model, "--chat-template-file", template]
    command += f"--host 127.0.0.1 --port {port} -c 512 -np 1 -t 1 --offline".split()
    at = {"openai": f"http://127.0.0.1:{port}/v1"}
    with serving(command, f"http://127.0.0.1:{port}/health"):
        report = ask(box, at | PLAIN | {"threshold": 0.5}, "France", "Italy", "word " * 900)
        assert (tp_fp_fn(report), list(errors_of(report))) == ((1, 0, 0), ["word w"])

        report = ask(box, at | CAPITALS, "France", "Italy")
        assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 0), {})
        # The small model may name another city. No field may have been refused.
        assert [said for said in report.caveats if "none of the choices" not in said] == []

        thinking = at | CAPITALS | {"request": {"chat_template_kwargs": None}}
        assert "still thinking" in errors_of(ask(box, thinking, "France"))["France"]

        # The small model cannot reason, so a grammar ends its thought. Only the answer's tokens may be scored.
        grammar = 'root ::= "Rome?</think>" "Paris"'
        thinking["request"] = {"chat_template_kwargs": None, "max_tokens": 40, "grammar": grammar}
        report = ask(box, thinking | {"min_mass": 0, "threshold": 0}, "France")
        assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 0), {})

        report = ask(box, at | FINDINGS, "France")
        assert tp_fp_fn(report) == (1, 0, 0) and report.runtime.tokens["detector"][1] > 5


def test_ollama_with_a_reasoning_template_and_a_small_context(box, model, tmp_path):
    address, home = f"127.0.0.1:{free_port()}", tmp_path / "home"
    home.mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_CONTEXT_LENGTH": "256", "OLLAMA_NUM_PARALLEL": "2"}
    recipe = box.put("Modelfile", f'FROM {model}\nPARAMETER num_thread 1\nTEMPLATE """{OLLAMA_TEMPLATE}"""\n')
    at = {"openai": f"http://{address}/v1", "model": "small"}
    with serving([tool("ollama"), "serve"], f"http://{address}/", env):
        subprocess.run([tool("ollama"), "create", "small", "-f", recipe], env=env, capture_output=True, check=True)

        # Of the long cases, one fits, one costs an example, and one is cut itself.
        report = ask(
            box, at | CAPITALS | {"min_mass": 0}, "France", "Italy", "fits " * 150, "drops " * 190, "cut " * 300
        )
        errors = errors_of(report)
        assert tp_fp_fn(report)[0] == 1 and set(errors) == {"drops ", "cut cu"}
        assert "shortened the prompt to fit its context of 256" in errors["drops "]

        thinking = at | CAPITALS | {"request": {"reasoning_effort": None}}
        assert "still thinking" in errors_of(ask(box, thinking, "France"))["France"]
        assert tp_fp_fn(ask(box, at | FINDINGS, "France")) == (1, 0, 0)

        # As a validator too, it is refused before the detector has run.
        code = "def detect(text):\n    open('calls', 'w').write('1')\n"
        assert "Ollama cannot do 'template: plain'" in box.project(code=code, validator=at | PLAIN).refusal()
        assert box.words("calls") == []
