"""`openai`: a model behind an OpenAI-compatible server."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, cast
from urllib.parse import urlsplit

from evalgate.detectors.kind import Kind, Written
from evalgate.detectors.llm.kind import ModelSettings, asked_through, has_choices, read_model
from evalgate.detectors.programs.launch import REFERENCE
from evalgate.model.detector_settings import NAME, Role, key, like

_CREDENTIAL = re.compile(
    r"key|code|(.*[-_])?((api|access|secret|subscription|functions)[-_]?key"
    r"|auth|authorization|cookie|password|secret|sig|signature|token)",
    re.IGNORECASE,
)
# Such a name may also choose the model, so its variables stay in the fingerprint.
_MAYBE_CREDENTIAL = re.compile(r".*(key|token|secret)", re.IGNORECASE)
_CREDENTIAL_FIELD = re.compile(r"(.*_)?(api_?key|(access|auth|api)_token|authorization|password|secret)", re.IGNORECASE)
_HEADER_NAME = re.compile(r"(?!(content-length|transfer-encoding)$)[\w!#$%&'*+.^`|~-]+", re.ASCII | re.IGNORECASE)


class ServerSettings(ModelSettings, frozen=True, kw_only=True):
    model: Annotated[str | None, key("The model's name on the server.", **like("text"))] = None
    api_key_env: Annotated[str | None, key("The environment variable that holds the API key.", **NAME)] = None
    concurrency: Annotated[int, key("Requests in flight at once.", type="integer", minimum=1, maximum=256)] = 4
    retries: Annotated[
        int, key("Retries after 408, 409, 429, 5xx or a dropped connection.", type="integer", minimum=0, maximum=20)
    ] = 4
    request: Annotated[
        dict[str, Any], key("Fields to add to each request, or to replace. null removes one.", type="object")
    ] = {}
    headers: Annotated[
        dict[str, str],
        key(
            "More HTTP headers. A value may use ${NAME}, which is not saved.",
            type="object",
            additionalProperties={"type": ["string", "number", "boolean"]},
        ),
    ] = {}

    def texts_with_variables(self) -> Iterator[tuple[str, str]]:
        """A header may choose the model. A key does not, so not even its hash is saved."""
        yield from super().texts_with_variables()
        for place, pairs in (("headers", self.headers.items()), ("openai", _query_of(self.target))):
            yield from ((place, value) for name, value in pairs if not _CREDENTIAL.fullmatch(name))


def _query_of(url: str) -> list[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return [(name, value) for name, _, value in pairs]


def _read(section: Written, role: Role) -> dict[str, Any]:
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
    for name, value in _query_of(written):
        _check_value(section, "openai", name, value)


def _check_headers(headers: Written) -> None:
    from evalgate.support.yamltext import as_text

    for name, value in headers.values.items():
        text = as_text(value)
        if not _HEADER_NAME.fullmatch(name) or not (text.isascii() and text.strip().isprintable()):
            headers.lint(name, f"'headers' cannot set {name!r}. Write it like {{X-Name: value}}, in one line of ASCII.")
        _check_value(headers, name, name, text)


def _check_value(section: Written, place: str, name: str, value: str) -> None:
    if "${" in REFERENCE.sub("", value):
        section.lint(place, f"'{name}' can use only ${{NAME}}, with no default.")
    if value and (_CREDENTIAL.fullmatch(name) or _MAYBE_CREDENTIAL.fullmatch(name)) and not REFERENCE.search(value):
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


OPENAI_KIND = Kind(
    name="openai",
    schema={"description": "The base URL of an OpenAI-compatible server.", **NAME},
    settings=ServerSettings,
    shared_keys=("timeout",),
    read=_read,
    text_keys=("labels", "model", "headers"),
    asked=asked_through("llm.openai.client"),
    size_pool=lambda job, asked, *_: (job, asked or cast(ServerSettings, job.members[0]).concurrency),
    is_model=True,
    asks_server=True,
    gives_only_likeliest=has_choices,
)
