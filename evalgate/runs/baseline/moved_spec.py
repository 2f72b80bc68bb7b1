"""Finds the current spec in a commit that has it under another path."""

import os
from difflib import SequenceMatcher
from pathlib import Path

from evalgate.model.settings import Spec
from evalgate.spec.load import load_spec
from evalgate.support import git
from evalgate.support.errors import EvalgateError, join_first

_ALIKE = 0.5


def earlier_path(relative: Path, commit: str, current_top: Path, top: Path) -> Path | None:
    """Returns the path that the spec has in `commit`, whose checkout is `top`, or None if the spec is new."""
    fields = git.names(current_top, "diff", "--name-status", "--find-renames", "--diff-filter=R", commit, "--")
    if old := dict(zip(fields[2::3], fields[1::3], strict=True)).get(str(relative)):
        return Path(old)
    # Git sees no rename to an untracked file, nor one with many edits, nor a copy.
    patterns = {f"*{suffix}" for suffix in (".yaml", ".yml", ".json", relative.suffix) if suffix}
    names = git.names(
        top, "grep", "-lIw", "--all-match", "-e", "gates", "-e", "detector", "-e", "corpus", "--", *patterns
    )
    today = load_spec(current_top / relative)
    likeness = {name: _likeness(today, relative, Path(name), current_top, top) for name in names}
    best = [name for name, value in likeness.items() if value == max(likeness.values()) and value >= _ALIKE]
    if len(best) > 1:
        raise EvalgateError(
            f"it has no {relative}, which could be any of {join_first(best)} there.",
            code="spec-ambiguous",
            fix="Rename the spec with git mv, in a change of its own.",
        )
    return Path(best[0]) if best else None


def _likeness(today: Spec, relative: Path, other: Path, current_top: Path, top: Path) -> float:
    """Returns how much the other commit's file `other` resembles the current spec."""
    # A saved run holds a copy of its spec.
    if (top / other).with_name("statement.json").exists():
        return 0
    is_gone, text = not (current_top / other).exists(), (top / other).read_text("utf-8", "replace")
    ratio = SequenceMatcher(None, text.split(), today.text.split()).ratio()
    try:
        earlier = load_spec(top / other)
    except EvalgateError:
        return ratio if is_gone else 0
    has_same_corpus = _corpus(earlier, other) == _corpus(today, relative)
    has_same_detector = _detector(earlier) == _detector(today)
    if is_gone:
        return ratio + has_same_corpus + has_same_detector
    # One that is still there is another spec, unless it runs the same thing on the same cases.
    is_copy = has_same_corpus and earlier.detector.variants == today.detector.variants
    return _ALIKE + ratio / 2 if is_copy else 0


def _corpus(spec: Spec, path: Path) -> list[str]:
    return [os.path.normpath(path.parent / name) for name in spec.corpus.path]


def _detector(spec: Spec) -> list[tuple[str, tuple[str, ...]]]:
    return [(member.target, member.argv) for member in spec.detector.members]
