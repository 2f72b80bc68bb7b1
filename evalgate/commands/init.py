"""`init`: copies a small project that passes as it is."""

from pathlib import Path

from evalgate.support.errors import EvalgateError, join_first

_TEMPLATES = Path(__file__).parent.parent / "templates"
_IGNORED = (b"reports/", b".evalgate/")


def init(folder: Path, template: str) -> list[Path]:
    """Copies a template into the folder, and returns the files that it wrote."""
    source = _TEMPLATES / template
    names = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    refuse_to_overwrite([folder / name for name in names])
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((source / name).read_bytes())
    return [folder / name for name in names] + ignore_runs(folder / ".gitignore")


def refuse_to_overwrite(paths: list[Path]) -> None:
    """Stops if any of the files that `init` would write exists."""
    if taken := [str(path) for path in paths if path.exists() or path.is_symlink()]:
        raise EvalgateError(
            "already there, and init never overwrites.",
            code="init-would-overwrite",
            place=join_first(taken),
            fix="Move it away, or name another folder: evalgate init DIR",
        )


def ignore_runs(path: Path) -> list[Path]:
    """Has git ignore saved runs and the cache, which hold the cases' text. Returns the file if it was written."""
    before = path.read_bytes() if path.exists() else b""
    present = {line.rstrip().strip(b"/") for line in before.splitlines()}
    missing = [line for line in _IGNORED if line.strip(b"/") not in present]
    if not missing:
        return []
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    if before and not before.endswith(b"\n"):
        before += newline
    path.write_bytes(before + newline.join(missing) + newline)
    return [path]
