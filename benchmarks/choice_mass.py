"""The mass of sound, hopeless and mistaken choices on two small models, from which `min_mass` has its default."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from mass_prompts import HOPELESS, MISTAKEN, ROOT, SOUND, Trial

import evalgate
from evalgate.detectors.llm.kind import LOCAL_MIN_MASS

sys.path.insert(0, str(ROOT / "tools"))
from small_model import small_model


def masses(trial: Trial, model: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        detector = trial.detector | {"gguf": str(model), "context": 512, "threads": 1, "min_mass": 0}
        spec = {"corpus": "cases.jsonl", "detector": detector, "gates": {"corpus_size": {"min": 1}}}
        (folder / "gates.yaml").write_text(json.dumps(spec))
        rows = [json.dumps({"input": text, "expected": False}) for text in trial.inputs]
        (folder / "cases.jsonl").write_text("\n".join(rows))
        evalgate.run(folder / "gates.yaml", output=folder / "out", workers=1)
        records = (folder / "out/answers/1.detector.jsonl").read_text().splitlines()
        return [json.loads(record)["trace"][0]["mass"] for record in records]


def main() -> None:
    models = {size: small_model(size) for size in ("135M", "360M")}
    for title, trials in (("Sound", SOUND), ("Hopeless", HOPELESS), ("Mistaken", MISTAKEN)):
        print(f"{title + ': lowest, median, highest':45}", *(f"{size:26}" for size in models))
        every: list[float] = []
        for name, trial in trials.items():
            measured = [masses(trial, model) for model in models.values()]
            every += [mass for each in measured for mass in each]
            spreads = [f"{min(each):.1e} {statistics.median(each):.1e} {max(each):.1e}   " for each in measured]
            print(f"  {name:43}", *spreads, flush=True)
        under = sum(mass < LOCAL_MIN_MASS for mass in every)
        print(f"  {min(every):.1e} to {max(every):.1e}; {under} of {len(every)} cases are under {LOCAL_MIN_MASS:g}\n")


if __name__ == "__main__":
    main()
