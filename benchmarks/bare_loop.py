"""The floor: reads each case, calls the detector, saves the answer. No isolation, scoring or report."""

import json
import sys
from pathlib import Path

from workloads import DETECTORS


def main(kind: str) -> None:
    detect = DETECTORS[kind]
    with Path("cases.jsonl").open() as cases, Path("answers.jsonl").open("w") as answers:
        for line in cases:
            case = json.loads(line)
            answers.write(json.dumps({"id": case["id"], "findings": detect(case["input"])}) + "\n")


main(sys.argv[1])
