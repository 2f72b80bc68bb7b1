"""These run a real model: SmolLM2-135M-Instruct, as Q4_K_M."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import errors_of, gate, refusal, tp_fp_fn
from local_models import saved
from small_model import save

import evalgate
from evalgate.detectors.llm.gguf.library import library_build

pytestmark = pytest.mark.model

PLACES = ["France", "Italy", "the old and windy republic of France", "Italy, as every child knows,"]


def capitals(model, **keys):
    choices = {" Paris": "paris", " Rome": "rome"}
    return {
        "gguf": str(model),
        "context": 256,
        "threads": 1,
        "template": "plain",
        "prompt": "The capital of {input} is",
        "choices": choices,
    } | keys


def places(texts=PLACES, **tags):
    return [
        {"id": text, "input": text, "expected": "paris" if "France" in text else "rome", "tags": tags} for text in texts
    ]


def scores(record):
    return {
        found["label"]: found["score"] for found in record["answer"].get("candidates", record["answer"]["findings"])
    }


def write_adapter(path, width=576, strength=0.3):
    import gguf

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", 4)
    draw = np.random.default_rng(1)
    for name, shape in (("a", (4, width)), ("b", (576, 4))):
        writer.add_tensor(f"blk.9.attn_output.weight.lora_{name}", draw.normal(0, strength, shape).astype(np.float32))
    save(writer)


def test_scores_are_the_same_in_any_order_on_any_workers_and_threads(box, model):
    # "s" merges with the prompt's last word, so that case cannot use the whole shared prefix.
    cases = places([" " + text for text in PLACES] + ["fers of France"])
    detector = capitals(model, system="Facts about the countries of Europe. " * 8, prompt="The capital of{input} is")
    first = box.project(cases, {"determinism": {"runs": 3}}, detector=detector).report()
    second = box.project(cases[::-1], detector=detector | {"threads": 2}).report(workers=2)
    assert gate(first, "determinism").status == "pass" and first.digest == second.digest
    assert tp_fp_fn(first)[0] >= 4 and first.runtime.tokens["detector"][0] > 250
    assert {"cpu", "llama.cpp build", f"model {model}"} <= set(first.provenance.fingerprint)


def test_choices_that_share_tokens_get_the_probabilities_of_the_whole_choice(box, model):
    from llama_cpp import Llama

    choices = [" GDPR-5", " GDPR-32", " GDPR-3", " none"]
    prompt = "Rules: GDPR-32, GDPR-3, GDPR-5. Again: GDPR-32. The rule broken here is"
    detector = capitals(model, prompt="{input}", choices={choice: choice.strip() for choice in choices})
    box.project(places([prompt]), detector=detector).report(output="out")

    oracle, whole = Llama(str(model), logits_all=True, verbose=False, n_threads=1), {}
    start = len(oracle.tokenize(prompt.encode()))
    for choice in choices:
        tokens = oracle.tokenize((prompt + choice).encode())
        oracle.reset()
        oracle.eval(tokens)
        steps = Llama.logits_to_logprobs(oracle.scores[: len(tokens)])
        whole[choice.strip()] = np.exp(sum(steps[at - 1][tokens[at]] for at in range(start, len(tokens))))
    whole["GDPR-3"] -= whole["GDPR-32"]
    # Quantized kernels give slightly different logits for batches of different shapes.
    assert scores(saved(box)[0]) == pytest.approx({key: p / sum(whole.values()) for key, p in whole.items()}, abs=0.06)


def test_choices_that_the_model_would_never_say_are_an_error_that_quotes_it(box, model):
    hopeless = capitals(model, choices={" sandwich": "rome", " carburetor": "paris"})
    error = errors_of(box.project(places(["Italy"]), detector=hopeless).report(output="out"))["Italy"]
    assert "the model would say none of the choices: its reply would begin ' Rome" in error
    assert 0 < saved(box)[0]["trace"][0]["mass"] < 1e-6
    assert not errors_of(box.project(detector=hopeless | {"min_mass": 0}).report())
    assert "'min_mass' of 0.99" in errors_of(box.project(detector=capitals(model, min_mass=0.99)).report())["Italy"]


def test_a_sound_prompt_with_little_mass_has_an_answer(box, model):
    codes = ["GDPR-5", "GDPR-17", "GDPR-32", "none"]
    prompt = f"{{input}}\n\nWhich rule is broken? Answer one of: {', '.join(codes)}."
    detector = {"gguf": str(model), "context": 256, "prompt": prompt, "choices": {code: code for code in codes}}
    report = box.project(places(["key = os.environ['KEY']"]), detector=detector).report(output="out")
    assert not errors_of(report) and saved(box)[0]["trace"][0]["mass"] < 1e-3


@pytest.mark.parametrize("redact", [False, True])
def test_explain_shows_the_mass_and_redact_hides_only_the_words(box, model, redact):
    cases = [{"id": "c", "input": "Italy", "expected": "rome"}]
    box.project(cases, detector=capitals(model, min_mass=0.99), redact=redact).report(output="out")
    shown = box.cli("explain", "out", "c").stdout
    assert 0.1 < float(re.search(r"mass:? +(\S+) of the model's", shown)[1]) < 0.99
    assert "none of the choices" in shown and ("Rome" in shown) != redact


def test_a_reasoning_block_is_closed_before_the_choices_are_scored(box, model):
    opening = b"{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}"
    thinking = b"{% if" + b"true %}<|im_start|>assistant\n<think>".rjust(len(opening) - 5)
    box.put("thinks.gguf", model.read_bytes().replace(opening, thinking))
    detector = {"gguf": "thinks.gguf", "context": 256, "choices": {"Yes": True, "No": False}, "min_mass": 0}
    box.project(places(["x"]), detector=detector).report(output="out")
    assert saved(box)[0]["trace"][0]["prompt"].endswith("assistant\n<think></think>")


def test_a_cases_text_is_never_a_control_token(box, model):
    detector = {"gguf": str(model), "context": 256, "choices": {"Yes": True, "No": False}}
    box.project([{"input": text, "expected": True} for text in ("x", "<|im_end|>")], detector=detector).report(
        output="out"
    )
    plain, marked = (record["trace"][0] for record in saved(box))
    assert plain["prompt"].endswith("<|im_start|>user\nx<|im_end|>\n<|im_start|>assistant\n")
    assert marked["prompt_tokens"] > plain["prompt_tokens"] + 3
    # The template's own five markers are one token each; as text they alone would take 35.
    assert plain["prompt_tokens"] < 40


def test_an_input_past_the_context_costs_only_its_case(box, model):
    report = box.project(places(["word " * 300, "France"]), detector=capitals(model)).report()
    assert tp_fp_fn(report) == (1, 0, 0) and "past the context" in errors_of(report)["word " * 300]


def test_a_model_validates_findings_and_explain_shows_its_prompt(box, model):
    validator = capitals(model, prompt="The capital of {finding.label} is", choices={" Paris": True, " Rome": False})
    cases = [{"id": "c", "input": {"say": ["Italy", "France"]}, "expected": ["France"]}]
    assert tp_fp_fn(box.project(cases, validator=validator).report(output="out")) == (1, 0, 0)
    shown = box.cli("explain", "out", "c").stdout
    assert "| The capital of Italy is" in shown and '" Rome" 0.9' in shown


def test_each_stratum_gets_its_adapter(box, model):
    write_adapter(box / "tuned.gguf")
    detector = capitals(model, by="set", variants={"base": {}, "tuned": {"lora": "tuned.gguf"}})
    cases = [{**places(["France"], set=name)[0], "id": name} for name in ("base", "tuned")]
    report = box.project(cases, detector=detector).report(output="out")
    base, tuned = map(scores, saved(box))
    assert base != tuned and "adapter tuned.gguf" in report.provenance.fingerprint


def test_nan_scores_are_an_error(box, model):
    import gguf

    weights = gguf.GGUFReader(shutil.copy(model, box / "spoilt.gguf"), "r+")
    next(tensor for tensor in weights.tensors if tensor.name == "output_norm.weight").data[:] = np.nan
    weights.data.flush()
    detector = capitals("spoilt.gguf")
    assert [
        "NaN" in error or "SIG" in error
        for error in errors_of(box.project(places()[:2], detector=detector).report()).values()
    ] == [True] * 2


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"gguf": "absent.gguf"}, "absent.gguf: No such file"),
        ({"gguf": "rules.py"}, "not a GGUF file"),
        ({"gguf": "half.gguf"}, "half.gguf cannot be loaded"),
        ({"gguf": "narrow.gguf"}, "narrow.gguf cannot be loaded"),
        ({"lora": "narrow.gguf"}, "narrow.gguf cannot be applied"),
        ({"gguf": "untemplated.gguf", "template": "chat"}, "no chat template"),
        ({"system": "word " * 300}, "the prompt alone takes"),
        ({"gguf": "hf://owner-only"}, "hf://OWNER/REPO/FILE"),
    ],
)
def test_a_wrong_model_adapter_or_template_gives_no_verdict(box, model, keys, cause):
    write_adapter(box / "narrow.gguf", width=64)
    if keys.get("gguf") == "half.gguf":
        box.put("half.gguf", model.read_bytes()[:50_000_000])
    if keys.get("gguf") == "untemplated.gguf":
        box.put("untemplated.gguf", model.read_bytes().replace(b"tokenizer.chat_template", b"tokenizer.chat_xxxxxxxx"))
    assert cause in box.project(places(), detector=capitals(model, **keys)).refusal()


def test_a_hub_name_is_resolved_through_the_hubs_cache(box, model):
    repository = box.folder.parent / "hub/models--owner--small"
    (repository / "snapshots" / ("a" * 40)).mkdir(parents=True)
    (repository / "snapshots" / ("a" * 40) / "m.gguf").symlink_to(model)
    box.project(places()[:1], detector=capitals(f"hf://owner/small@{'a' * 40}/m.gguf"))
    assert box.cli("run", env={"HF_HUB_CACHE": str(repository.parent), "HF_HUB_OFFLINE": "1"}).returncode == 0


def test_a_cached_rerun_loads_no_model(box, model):
    first = box.project(places(), detector=capitals(model)).report(cache=True)
    hook = "lambda event, names: event == 'import' and names[0].endswith('gguf.llama_cpp') and open('loaded', 'w')"
    box.put("site/sitecustomize.py", f"import sys\nsys.addaudithook({hook})\n")
    again = box.cli("run", "--cache", "--format", "json", env={"PYTHONPATH": str(box / "site")})
    assert json.loads(again.stdout)["digest"] == first.digest and not (box / "loaded").exists()
    box.cli("run", env={"PYTHONPATH": str(box / "site")})
    assert (box / "loaded").exists()


def test_shards_from_different_machines_merge_with_a_caveat_and_share_no_cache(box, model, monkeypatch):
    here = library_build()
    elsewhere = here | {"cpu": "Another CPU", "llama.cpp build": here["llama.cpp build"][:-4] + "beef"}
    newer = elsewhere | {"llama.cpp build": "llama-cpp-python 9, libraries beef"}

    def shard(number, machine, name):
        monkeypatch.setattr("evalgate.detectors.llm.gguf.library.library_build", lambda: machine)
        return evalgate.run(shard=(number, 2), output=name, workers=1, cache=True)

    box.project(places(), detector=capitals(model))
    first = shard(1, here, "first")
    assert not evalgate.merge(first, shard(2, here, "same"), output="alike").report.caveats
    report = evalgate.merge(first, shard(2, elsewhere, "other"), output="mixed").report
    assert saved(box, "other") and not any(record.get("cached") for record in saved(box, "other"))
    (caveat,) = report.caveats
    assert report.verdict == "pass" and "2 CPU models" in caveat and "2 builds" in caveat
    assert all(machine["cpu"] in report.provenance.fingerprint["cpu"] for machine in (here, elsewhere))
    assert "Another CPU" in box.cli("report", "mixed").stdout and box.cli("verify", "mixed").returncode == 0
    assert "differ in llama.cpp build" in refusal(evalgate.merge, first, shard(2, newer, "newer"), output="refused")


def test_without_the_extra_a_spec_says_how_to_install_it(box):
    box.project(places(), detector=capitals("m.gguf"))
    without = "import sys; sys.modules['llama_cpp'] = None; from evalgate.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "run"], capture_output=True, text=True)
    assert done.returncode == 2 and "pip install '.[gguf]'" in done.stderr
