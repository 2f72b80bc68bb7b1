"""Makes the JSON that stands for a Python object: what a file would hold for plain data, and else a description."""

import hashlib
import math
import pickle
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from evalgate.corpus.builder import SORTED_ENCODER
from evalgate.support.memo import Codes

_LISTED_ELEMENTS = 4096
_PANDAS_BLANKS = ("NAType", "NaTType")


class StandIns:
    """Makes the stand-ins of one corpus, so that objects without a known content get distinct numbers."""

    def __init__(self) -> None:
        self._identities: Codes[int] = Codes()

    def of(self, value: Any) -> Any:
        """Returns the JSON value that stands for an object."""
        try:
            return self._json(value)
        except RecursionError:
            return self._described(value)

    def _json(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int):
            return value
        if isinstance(value, Enum):
            return self._json(value.value)
        if isinstance(value, str):
            return str.__str__(value) if _is_unicode(value) else self._described(value)
        if isinstance(value, float):
            return self._float(float(value))
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value)
        if isinstance(value, list | tuple):
            return list(map(self._json, value))
        if isinstance(value, Mapping):
            return self._mapping(value)
        if isinstance(value, set | frozenset):
            return sorted(map(self._json, value), key=SORTED_ENCODER.encode)
        if type(value).__name__ in _PANDAS_BLANKS:
            return None
        if isinstance(value, date | time):
            return value.isoformat()
        return self._json(str(value)) if isinstance(value, PurePath | UUID) else self._described(value)

    def _float(self, value: float) -> Any:
        if math.isinf(value):
            return {"python": "float", "value": str(value)}
        return None if math.isnan(value) else value

    def _mapping(self, value: Mapping[Any, Any]) -> Any:
        keys = list(map(self._json, value))
        if not all(type(key) in (str, int) for key in keys) or len(set(map(str, keys))) < len(keys):
            return self._described(value)
        return dict(zip(map(str, keys), map(self._json, value.values()), strict=True))

    def _array(self, value: Any) -> Any:
        if value.size <= _LISTED_ELEMENTS or value.dtype.hasobject:
            is_plain = type(value) is np.ndarray and value.dtype.kind in "biuf" and value.itemsize <= 8
            return value.tolist() if is_plain and np.isfinite(value).all() else self._json(value.tolist())
        if type(value) is not np.ndarray:
            return self._described(value)
        digest = hashlib.sha256(value.tobytes()).hexdigest()
        return {"python": "numpy.ndarray", "dtype": str(value.dtype), "shape": list(value.shape), "sha256": digest}

    def _described(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        description: dict[str, Any] = {"python": f"{kind.__module__}.{kind.__qualname__}"}
        try:
            description["sha256"] = hashlib.sha256(pickle.dumps(value, protocol=5)).hexdigest()
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            known_by_content = False
        else:
            known_by_content = any("__eq__" in vars(base) for base in kind.__mro__[:-1])
        if not known_by_content:
            # Numbered in order of first sight, since an address differs from run to run.
            description["object"] = self._identities[id(value)]
        return description


def _is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
