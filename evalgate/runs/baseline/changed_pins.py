"""Rejects a comparison in which a change pins another version of a package, but both sides run the same one."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.runs.baseline.checkout import Checkout
from evalgate.runs.baseline.pin_files import Package, UnreadablePins, pins_in
from evalgate.support.errors import EvalgateError

if TYPE_CHECKING:
    from evalgate.runs.baseline.packages_used import PackagesUsed

_EXACT = re.compile(r"v?\d+(\.\d+)*([-+.]?(?!x)[a-z]\w*(\.\w+)*|[-+][\w.]+)?|@.*")
_NO_UPPER_LIMIT = re.compile(r"\*|latest|((>=?|!=)[^,<]*,?)*")
_NPM_INSTALLS = {
    "package.json": "npm install",
    "yarn.lock": "yarn install --frozen-lockfile",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
}


class ChangedPin(NamedTuple):
    """A package of which the working tree asks for another version than the base commit."""

    package: Package
    before: frozenset[str]
    after: frozenset[str]
    file: Path
    """Relative to the spec's folder."""


def changed_pins(checkout: Checkout, spec: Spec, spec_path: Path) -> list[ChangedPin]:
    """Returns the pins that differ, in the folders of the spec and of its detector and those above them."""
    assert checkout.spec
    try:
        before = pins_in(checkout.top, _folders(checkout.spec, checkout.spec_path.parent, checkout.top))
        after = pins_in(checkout.current_top, _folders(spec, spec_path.parent, checkout.current_top))
    except UnreadablePins as error:
        text = f"the pinned versions were not compared with the current ones, since {error} cannot be read."
        checkout.caveats.append(Notice("pins-unreadable", text))
        return []
    changed = []
    for package in sorted(before.keys() & after.keys()):
        old, new = _deciding(before[package]), _deciding(after[package])
        if _normal(old) != _normal(new) and not all(map(_NO_UPPER_LIMIT.fullmatch, old | new)):
            file = checkout.current_top / after[package][min(new - old or new)]
            changed.append(ChangedPin(package, old, new, Path(os.path.relpath(file, spec_path.parent))))
    return changed


def _folders(spec: Spec, folder: Path, top: Path) -> list[Path]:
    """Returns where pins are looked for. A sibling project's pins, or a corpus's, are not this detector's."""
    members = [member for stage in (spec.detector, spec.validator) if stage for member in stage.members]
    words = [word for each in members for word in (each.cwd or ".", each.target.partition(":")[0], *each.argv[:2])]
    named = [Path(os.path.normpath(folder / word)) for word in words if len(word) < 250]
    upwards = (each for path in (folder, *named) for each in (path, *path.parents))
    return list(dict.fromkeys(each.relative_to(top) for each in upwards if each.is_relative_to(top)))


def _deciding(versions: dict[str, str]) -> frozenset[str]:
    """Returns the exact versions if there are any, since a lock file settles a range."""
    return frozenset(filter(_EXACT.fullmatch, versions)) or frozenset(versions)


def _normal(versions: frozenset[str]) -> set[str]:
    return {re.sub(r"(\.0)+$", "", each) if _EXACT.fullmatch(each) else each for each in versions}


def check_pins(
    pins: list[ChangedPin], ours: "PackagesUsed", theirs: "PackagesUsed", name: str, *, is_needed: bool
) -> Iterator[Notice]:
    """Stops with an error if both sides get one version of a changed pin, or yields a warning where that may be sound.

    `is_needed` says whether a gate needs the baseline, whose name is `name`.
    """
    from evalgate.runs.baseline.packages_used import NOT_INSTALLED

    for pin in pins:
        now, then = ours.versions.get(pin.package), theirs.versions.get(pin.package)
        if not now or not then or not (then <= now or NOT_INSTALLED in then):
            continue
        before, after = (" and ".join(sorted(each)) or "any version" for each in (pin.before, pin.after))
        # A URL may hold a token.
        change = "to another source" if re.search("[@:]", before + after) else f"from {before} to {after}"
        cause = (
            f"{pin.file} changes {pin.package.name} {change}, but the baseline {name} gets no version of its own, "
            "so the comparison cannot show what the new version changes."
        )
        # One version may satisfy two ranges, and two commits of a package may have one version number.
        may_be_sound = all(map(_NO_UPPER_LIMIT.fullmatch, pin.before))
        may_be_sound |= bool(theirs.spec.setup) and not re.fullmatch(r"[\w.+-]+", before) and NOT_INSTALLED not in then
        if is_needed and not may_be_sound:
            raise EvalgateError(cause, code="same-version-on-both-sides", fix=_fix(pin))
        yield Notice("pin-not-compared", f"{cause} Install it in 'setup'.")


def _fix(pin: ChangedPin) -> str:
    file, folder = pin.file, pin.file.parent
    if pin.package.registry == "npm":
        install, use = _NPM_INSTALLS.get(file.name, "npm ci"), "Run the tool with npx."
        commands = [install if folder == Path() else f"sh -c 'cd {folder} && {install}'"]
    else:
        use = (
            "Give the detector 'env: {PYTHONPATH: .tools}', name its program as .tools/bin/NAME, "
            "and add .tools/ to .gitignore."
        )
        export = {
            "uv.lock": "uv export --frozen --no-emit-project",
            "poetry.lock": "poetry export --all-groups",
            "Pipfile.lock": "pipenv requirements --dev",
        }.get(file.name)
        install = "pip install --quiet --target .tools"
        if export:
            commands = ["rm -rf .tools", f"sh -c '{export} | {install} -r /dev/stdin'"]
        elif file.name == "pyproject.toml":
            commands = ["rm -rf .tools", f"{install} {folder}/"]
        else:
            commands = ["rm -rf .tools", f"{install} -r {file}"]
    listed = ", ".join(f'"{command}"' for command in commands)
    return (
        f"Let each side install its own, with setup: [{listed}]. {use} "
        "The baseline runs its own spec, so merge that first, and change the version afterwards."
    )
