"""200 cases through a small Q4_K_M model: against the usual chat loop, against bare prompt processing, and cached."""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import EVALGATE, HERE, race

CASES = 200
ROUNDS = 3
SECRETS = ("password", "API key", "access token", "private key", "connection string", "session cookie", "webhook URL")
PLACES = ("an assignment", "a function's arguments", "a configuration mapping")


def write_project(folder: Path) -> None:
    model = subprocess.check_output([sys.executable, HERE.parent / "tools/small_model.py"], text=True).strip()
    rules = " ".join(f"Answer yes if a literal {secret} appears in {place}." for secret in SECRETS for place in PLACES)
    detector = {
        "gguf": model,
        "context": 1024,
        "system": f"You review code for hard-coded credentials. {rules} In every other case, answer no.",
        "choices": {"yes": True, "no": False},
    }
    spec = {"corpus": "cases.jsonl", "detector": detector, "gates": {"corpus_size": {"min": CASES}}}
    (folder / "gates.yaml").write_text(json.dumps(spec))
    draw, rows = random.Random(1), []
    for number in range(CASES):
        name = draw.choice(SECRETS).lower().replace(" ", "_")
        value = f"'{draw.getrandbits(24):06x}'" if number % 2 else f"os.environ['{name[:3].upper()}']"
        rows.append(
            {"input": f"{draw.choice(['db', 'mail', 'app'])}{number}.{name} = {value}", "expected": number % 2 == 1}
        )
    (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main(folder: Path) -> None:
    write_project(folder)
    loops = [sys.executable, str(HERE / "model_loops.py")]
    times = race({"ours": [*EVALGATE, "run"], "chat": [*loops, "chat"]}, folder, ROUNDS)
    ours, chat = times["ours"].seconds, times["chat"].seconds
    print(f"Whole processes: evalgate {ours:.1f} s, the chat loop {chat:.1f} s: {chat / ours:.2f} times as fast")

    (folder / "one.yaml").write_text(
        (folder / "gates.yaml").read_text().replace('"context"', '"threads": 1, "context"')
    )
    pairs = []
    for number in range(ROUNDS):
        one_worker = [*EVALGATE, "run", "one.yaml", "--workers", "1", "--output", f"one-{number}"]
        race({"ours": one_worker, "bare": [*loops, "bare"]}, folder, 1)
        bare = json.loads((folder / "bare.json").read_text())
        pairs.append(
            (json.loads((folder / f"one-{number}/report.json").read_text())["runtime"]["mean_s"], bare["seconds"])
        )
    cost, limit = sorted(pairs, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    print(f"A case of {bare['case']:.0f} tokens after a prefix of {bare['prefix']}, on one thread:")
    print(f"  evalgate {1000 * cost:.1f} ms, bare prompt processing {1000 * limit:.1f} ms: {cost / limit:.2f} times")

    cached = {"ours": [*EVALGATE, "run", "--cache"]}
    race(cached, folder, 1)
    rerun = race(cached, folder, 1)["ours"]
    print(f"A cached rerun: {rerun.seconds:.2f} s, {rerun.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
