"""The file beside a spec that lists the reserved cases which someone has looked at."""

from pathlib import Path

import msgspec
import numpy as np

from evalgate.model.cases import Cases
from evalgate.model.decisions.known_failures import lasting_names
from evalgate.support.errors import EvalgateError
from evalgate.support.jsontext import read_jsonl


def revealed_file(spec_path: Path) -> Path:
    """Returns the path of a spec's list of revealed cases."""
    return spec_path.with_suffix(".revealed.jsonl")


def reveal_key(cases: Cases, index: int) -> str:
    """Returns the name under which a case is listed, which outlasts a change of its row number."""
    return next(lasting_names(cases, np.array([index])))


def read_revealed(spec_path: Path) -> set[str]:
    """Returns the keys of a spec's revealed cases."""
    path, revealed = revealed_file(spec_path), set()
    for batch in read_jsonl(path, str(path)) if path.exists() else ():
        for row, line in zip(batch.records, batch.lines, strict=True):
            if not isinstance(row, dict) or not isinstance(row.get("id"), str):
                raise EvalgateError(
                    "this row has no id.",
                    code="invalid-revealed-file",
                    place=f"{path}:{line}",
                    fix='Write it as {"id": "CASE"}.',
                )
            revealed.add(str(row.get("input", row["id"])))
    return revealed


def reveal(spec_path: Path, cases: Cases, index: int, time: str) -> None:
    """Adds a case to the list."""
    path, name, key = revealed_file(spec_path), cases.ids[index], reveal_key(cases, index)
    row = {"id": name, "time": time} | ({} if key == name else {"input": key})
    is_mid_line = path.exists() and not (b"\n" + path.read_bytes()).endswith(b"\n")
    with path.open("ab") as file:
        if is_mid_line:
            file.write(b"\n")
        file.write(msgspec.json.encode(row) + b"\n")
