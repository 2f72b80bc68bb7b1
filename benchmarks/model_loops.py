"""The two yardsticks for a local model: the usual chat-completion loop, and bare prompt processing."""

import json
import os
import sys
import time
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
    return [{"role": "system", "content": DETECTOR["system"]}, {"role": "user", "content": text}]


def chat_loop() -> None:
    """On all cores, and with the library's own reuse of the prefix."""
    model = load(os.cpu_count() or 1)
    answer = {"answer": {"enum": list(DETECTOR["choices"])}}
    wanted = {"type": "json_object", "schema": {"type": "object", "properties": answer, "required": ["answer"]}}
    for text in TEXTS:
        reply = model.create_chat_completion(messages(text), response_format=wanted, temperature=0, max_tokens=32)
        print(reply["choices"][0]["message"]["content"])


def prompt_processing() -> None:
    """Only the evaluation of each case's own tokens, on one thread. Writes the mean seconds to a file."""
    model = load(1)
    formatter = Jinja2ChatFormatter(model.metadata["tokenizer.chat_template"], "", "")
    prompts = [model.tokenize(formatter(messages=messages(text)).prompt.encode(), special=True) for text in TEXTS]
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    model.eval(prompts[0][:shared])
    started = time.perf_counter()
    for tokens in prompts:
        model.n_tokens = shared
        model.eval(tokens[shared:])
    sizes = {"prefix": shared, "case": sum(map(len, prompts)) / len(prompts) - shared}
    Path("bare.json").write_text(json.dumps({"seconds": (time.perf_counter() - started) / len(prompts), **sizes}))


{"chat": chat_loop, "bare": prompt_processing}[sys.argv[1]]()
