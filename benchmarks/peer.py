"""The same detector and cases in pydantic-evals, scored by equality and not saved."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from workloads import DETECTORS


def main(kind: str) -> None:
    detect = DETECTORS[kind]

    # Its quickest way: a plain function would be sent to a thread for each case.
    async def task(text: str) -> Any:
        return detect(text)

    rows = map(json.loads, Path("cases.jsonl").read_text().splitlines())
    cases = [Case(name=row["id"], inputs=row["input"], expected_output=row["expected"]) for row in rows]
    report = Dataset(name=kind, cases=cases, evaluators=[EqualsExpected()]).evaluate_sync(task, progress=False)
    print(report.averages())


main(sys.argv[1])
