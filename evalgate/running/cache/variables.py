"""Records environment variables so that a change can be told, though neither a name nor a value can be read."""

import hmac
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from evalgate.detectors.fingerprint import Fingerprint
from evalgate.store.files import VARIABLE, private_folder
from evalgate.support import git

WHOLE, _KEY_CHECK = f"{VARIABLE}whole", f"{VARIABLE}key"
_UNSET = "unset"
_KEY_BYTES = 32
# Shells and pytest set these anew for each command.
_VOLATILE = {"_", "SHLVL", "OLDPWD", "PYTEST_CURRENT_TEST"}


class Variables:
    """The environment that workers inherit, hashed with a random key that no saved run holds."""

    def __init__(self, spec_folder: Path) -> None:
        self.spec_folder, self.values = spec_folder, git.own_environment()

    def parts(self, names: Iterable[str], *, whole: bool) -> Fingerprint:
        """Returns the state of these variables, set or not, and with `whole` that of the environment."""
        parts = {part: self._state(part) for part in [*map(self._part, names), *[WHOLE] * whole]}
        return parts and parts | {_KEY_CHECK: self._state(_KEY_CHECK)}

    def can_check(self, parts: Fingerprint) -> bool:
        """Says whether the variables among these parts were hashed with this project's key."""
        return _KEY_CHECK not in parts or parts[_KEY_CHECK] == self._state(_KEY_CHECK)

    def changed(self, parts: Fingerprint) -> list[str]:
        """Returns the parts that stand for variables and no longer hold."""
        return [part for part, state in parts.items() if part.startswith(VARIABLE) and self._state(part) != state]

    def describe(self, part: str) -> str:
        """Returns words for a part. A variable's name is known only while it is set."""
        return f"the variable {self._names[part]}" if part in self._names else "a variable that is no longer set"

    def _state(self, part: str) -> str:
        if part == _KEY_CHECK:
            return self._hash(part)
        if part == WHOLE:
            names = sorted(name for name in self.values.keys() - _VOLATILE if not name.startswith("EVALGATE_"))
            return self._hash("\0".join(f"{name}={self.values[name]}" for name in names))
        name = self._names.get(part)
        return _UNSET if name is None else self._hash(f"{name}={self.values[name]}")

    def _part(self, name: str) -> str:
        return VARIABLE + self._hash(name)

    def _hash(self, text: str) -> str:
        return hmac.new(self._key, os.fsencode(text), "sha256").hexdigest()[:32]

    @cached_property
    def _names(self) -> dict[str, str]:
        return {self._part(name): name for name in self.values}

    @cached_property
    def _key(self) -> bytes:
        """The project's key, or one for this use alone where the project cannot be written to."""
        with suppress(OSError):
            path = private_folder(self.spec_folder) / "key"
            with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", buffering=0) as file:
                # Runs that start together each append, and all read the first.
                if path.stat().st_size < _KEY_BYTES:
                    file.write(os.urandom(_KEY_BYTES))
                return os.pread(file.fileno(), _KEY_BYTES, 0)
        return os.urandom(_KEY_BYTES)
