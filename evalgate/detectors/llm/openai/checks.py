"""Checks the `openai` keys of the spec, above all that no credential is written in it."""

import re
from typing import Any
from urllib.parse import urlsplit

from evalgate.detectors.kind import Written
from evalgate.detectors.llm.checks import read_model
from evalgate.detectors.llm.openai.kind import is_credential, query_of
from evalgate.detectors.programs.launch import REFERENCE
from evalgate.model.detector_settings import Role
from evalgate.support.yamltext import as_text

# Such a name may also choose the model, so its variables stay in the fingerprint.
_MAYBE_CREDENTIAL = re.compile(r".*(key|token|secret)", re.IGNORECASE)
_CREDENTIAL_FIELD = re.compile(r"(.*_)?(api_?key|(access|auth|api)_token|authorization|password|secret)", re.IGNORECASE)
_HEADER_NAME = re.compile(r"(?!(content-length|transfer-encoding)$)[\w!#$%&'*+.^`|~-]+", re.ASCII | re.IGNORECASE)


def read_server(section: Written, role: Role) -> dict[str, Any]:
    """Checks an `openai` section of the spec, and returns its target and its prompt."""
    given = read_model(section, "openai", role)
    _check_url(section, given["target"])
    if "headers" in section:
        _check_headers(section.within(section.values["headers"]))
    if "request" in section:
        _check_request(section.within(section.values["request"]))
    return given


def _check_url(section: Written, written: str) -> None:
    try:
        url = urlsplit(written)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if "${" in written.partition("?")[0]:
        section.lint("openai", "only the URL's query can use ${NAME}. Write the address itself.")
    elif not usable:
        section.lint("openai", "'openai' must be a URL, like http://127.0.0.1:8080/v1.")
    elif "@" in url.netloc:
        section.lint("openai", "the spec is saved with each run: put credentials in 'api_key_env'.")
    elif url.path.rstrip("/").endswith("/completions"):
        section.lint("openai", "'openai' is the base URL. Leave out /chat/completions or /completions.")
    for name, value in query_of(written):
        _check_value(section, "openai", name, value)


def _check_headers(headers: Written) -> None:
    for name, value in headers.values.items():
        text = as_text(value)
        if not _HEADER_NAME.fullmatch(name) or not (text.isascii() and text.strip().isprintable()):
            headers.lint(name, f"'headers' cannot set {name!r}. Write it like {{X-Name: value}}, in one line of ASCII.")
        _check_value(headers, name, name, text)


def _check_value(section: Written, place: str, name: str, value: str) -> None:
    if "${" in REFERENCE.sub("", value):
        section.lint(place, f"'{name}' can use only ${{NAME}}, with no default.")
    if value and (is_credential(name) or _MAYBE_CREDENTIAL.fullmatch(name)) and not REFERENCE.search(value):
        section.lint(place, f"the spec is saved with each run: put '{name}' in a variable, and write ${{NAME}} for it.")


def _check_request(request: Written) -> None:
    for name in ("messages", "prompt"):
        if name in request:
            request.lint(name, f"'{name}' in 'request' would replace the case. Use 'system', 'examples' and 'prompt'.")
    for name, value in request.values.items():
        if value and _CREDENTIAL_FIELD.fullmatch(name):
            request.lint(name, f"the spec is saved with each run: send '{name}' by 'api_key_env' or 'headers'.")
    for name in ("stream", "echo"):
        if request.values.get(name):
            request.lint(name, f"a reply to '{name}' cannot be read. Remove it from 'request'.")
    if request.values.get("n") not in (None, 1):
        request.lint("n", "only one reply a case is read. Remove 'n' from 'request'.")
