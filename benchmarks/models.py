"""200 cases through a small Q4_K_M model: against the usual chat loop, against bare prompt processing, and cached.

Usage: python benchmarks/models.py [choices|labels] [CASES] [ROUNDS]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import EVALGATE, HERE, race

LOOPS = [sys.executable, str(HERE / "model_loops.py")]
SECRETS = ("password", "API key", "access token", "private key", "connection string", "session cookie", "webhook URL")
PLACES = ("an assignment", "a function's arguments", "a configuration mapping")
LITERALS = [f"a literal {secret} appears in {place}" for secret in SECRETS for place in PLACES]
ROLE = "You review code for hard-coded credentials."
DETECTORS: dict[str, dict[str, Any]] = {
    "choices": {
        "system": " ".join([ROLE, *(f"Answer yes if {each}." for each in LITERALS), "In every other case, answer no."]),
        "choices": {"yes": True, "no": False},
    },
    # Examples without findings lead this model to give few, as a real corpus would.
    "labels": {
        "system": " ".join([ROLE, *(f"Report it if {each}." for each in LITERALS), 'Give a JSON list "findings".']),
        "examples": [{"input": text, "answer": '{"findings": []}'} for text in ("retries = 3", "key = read('key')")],
        "labels": ["credential", "private-key"],
    },
}


def write_project(folder: Path, mode: str, cases: int) -> None:
    model = subprocess.check_output([sys.executable, HERE.parent / "tools/small_model.py"], text=True).strip()
    detector = {"gguf": model, "context": 1024, **DETECTORS[mode]}
    spec = {"corpus": "cases.jsonl", "detector": detector, "gates": {"corpus_size": {"min": cases}}}
    (folder / "gates.yaml").write_text(json.dumps(spec))
    draw, rows = random.Random(1), []
    for number in range(cases):
        name = draw.choice(SECRETS).lower().replace(" ", "_")
        value = f"'{draw.getrandbits(24):06x}'" if number % 2 else f"os.environ['{name[:3].upper()}']"
        rows.append(
            {"input": f"{draw.choice(['db', 'mail', 'app'])}{number}.{name} = {value}", "expected": number % 2 == 1}
        )
    (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def against_the_chat_loop(folder: Path, rounds: int) -> None:
    times = race({"ours": [*EVALGATE, "run"], "chat": [*LOOPS, "chat"]}, folder, rounds)
    ours, chat = times["ours"], times["chat"]
    ratio = chat.seconds / ours.seconds
    print(
        f"Whole processes: evalgate {ours.seconds:.1f} s, the chat loop {chat.seconds:.1f} s: {ratio:.2f} times as fast"
    )
    print(f"  CPU: evalgate {ours.cpu_seconds:.1f} s, the chat loop {chat.cpu_seconds:.1f} s")


def against_prompt_processing(folder: Path) -> None:
    race({"bare": [*LOOPS, "bare"]}, folder, 1)
    bare = json.loads((folder / "bare.json").read_text())
    cost = bare["ours"]
    print(f"A case after a prefix of {bare['prefix']} tokens, on one thread: evalgate {1000 * cost:.1f} ms")
    for limit in bare["limits"]:
        work = f"{limit['what']} ({limit['tokens']:.0f} tokens)"
        print(f"  bare processing of {work} {1000 * limit['seconds']:.1f} ms: {cost / limit['seconds']:.2f} times")


def count_empty_replies(folder: Path) -> None:
    records = next(folder.glob("reports/*/answers/1.detector.jsonl")).read_text().splitlines()
    empty = sum(not json.loads(record)["answer"]["findings"] for record in records)
    print(f"  {empty} of {len(records)} replies are empty")


def cached_rerun(folder: Path) -> None:
    cached = {"ours": [*EVALGATE, "run", "--cache"]}
    race(cached, folder, 1)
    rerun = race(cached, folder, 1)["ours"]
    print(f"A cached rerun: {rerun.seconds:.2f} s, {rerun.megabytes:.0f} MB")


def main(mode: str = "choices", cases: str = "200", rounds: str = "3") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_project(folder, mode, int(cases))
        against_the_chat_loop(folder, int(rounds))
        against_prompt_processing(folder)
        if mode == "labels":
            count_empty_replies(folder)
        cached_rerun(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
