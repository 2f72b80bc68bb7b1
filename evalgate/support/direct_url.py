"""Reads `direct_url.json`, in which pip records where it installed a distribution from."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec


class _DirectUrl(msgspec.Struct):
    url: str = ""


def installed_from(direct_url: str | bytes | None) -> Path | None:
    """Returns the local path that the file's contents name, or None if they are absent, damaged or name a server."""
    try:
        url = urlsplit(msgspec.json.decode(direct_url or "{}", type=_DirectUrl).url)
    except (msgspec.DecodeError, ValueError):
        return None
    return Path(unquote(url.path)) if url.scheme == "file" else None
