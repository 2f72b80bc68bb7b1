"""`init`: copies a small project that passes as it is."""

from pathlib import Path

from evalgate.support.errors import EvalgateError, some

_TEMPLATES = Path(__file__).parent.parent / "templates"


def init(folder: Path, template: str) -> list[Path]:
    source = _TEMPLATES / template
    names = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    if taken := [str(folder / name) for name in names if (folder / name).exists() or (folder / name).is_symlink()]:
        raise EvalgateError(f"{some(taken)}: already there, and init never overwrites. Name another folder.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((source / name).read_bytes())
    return [folder / name for name in names]
