"""The two yardsticks for a local model: the usual chat-completion loop, and bare prompt processing."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

DETECTOR = json.loads(Path("gates.yaml").read_text())["detector"]
TEXTS = [json.loads(line)["input"] for line in Path("cases.jsonl").read_text().splitlines()]


def load(threads: int) -> Any:
    return llama_cpp.Llama(
        DETECTOR["gguf"], n_ctx=DETECTOR["context"], n_threads=threads, n_threads_batch=threads, verbose=False
    )


def messages(text: str) -> Any:
    turns = [("system", DETECTOR["system"])]
    for example in DETECTOR.get("examples", []):
        turns += [("user", example["input"]), ("assistant", example["answer"])]
    return [{"role": role, "content": content} for role, content in [*turns, ("user", text)]]


def object_of(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def schema() -> dict[str, Any]:
    if "choices" in DETECTOR:
        return object_of(answer={"enum": list(DETECTOR["choices"])})
    finding = object_of(label={"enum": DETECTOR["labels"]}, message={"type": "string"})
    return object_of(findings={"type": "array", "items": finding})


def chat_loop() -> None:
    """On all cores, and with the library's own reuse of the prefix."""
    model = load(os.cpu_count() or 1)
    wanted, most = {"type": "json_object", "schema": schema()}, 32 if "choices" in DETECTOR else 512
    for text in TEXTS:
        reply = model.create_chat_completion(messages(text), response_format=wanted, temperature=0, max_tokens=most)
        print(reply["choices"][0]["message"]["content"])


def our_detector() -> Callable[[str], object]:
    """As a worker builds it, on one thread."""
    import msgspec

    from evalgate.detectors import registry
    from evalgate.detectors.contract import RunContext
    from evalgate.model.reading.reader import Reading
    from evalgate.spec.load import load_spec

    settings = msgspec.structs.replace(load_spec(Path("gates.yaml")).detector.members[0], threads=1)
    read = settings.reads(Reading(), "detector")
    detector = registry.build(settings, RunContext("detector", Path(), Path(), nullcontext, lambda _: None, read))
    detector(TEXTS[0], None, None)
    return lambda text: detector(text, None, None)


def prompt_processing() -> None:
    """Only the evaluation of each case's own tokens, in turns with evalgate. Writes the mean seconds to a file."""
    model = load(1)
    formatter = Jinja2ChatFormatter(model.metadata["tokenizer.chat_template"], "", "")
    prompts = [model.tokenize(formatter(messages=messages(text)).prompt.encode(), special=True) for text in TEXTS]
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    model.eval(prompts[0][:shared])
    endings: dict[str, list[int]] = {"the case": []}
    if "labels" in DETECTOR:
        endings["the case and the reply's opening"] = model.tokenize(b'{"findings":', add_bos=False)
    seconds = dict.fromkeys(endings, 0.0)
    ask, ours = our_detector(), 0.0
    for text, tokens in zip(TEXTS, prompts, strict=True):
        started = time.perf_counter()
        ask(text)
        ours += (time.perf_counter() - started) / len(prompts)
        for what, ending in endings.items():
            started = time.perf_counter()
            model.n_tokens = shared
            model.eval(tokens[shared:] + ending)
            seconds[what] += (time.perf_counter() - started) / len(prompts)
    case = sum(map(len, prompts)) / len(prompts) - shared
    limits = [{"what": what, "tokens": case + len(endings[what]), "seconds": seconds[what]} for what in endings]
    Path("bare.json").write_text(json.dumps({"prefix": shared, "ours": ours, "limits": limits}))


{"chat": chat_loop, "bare": prompt_processing}[sys.argv[1]]()
