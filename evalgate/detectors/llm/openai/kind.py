"""Describes the kind `openai`: a model behind an OpenAI-compatible server."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, cast

from evalgate.detectors.kind import Kind, lazy
from evalgate.detectors.llm.kind import ModelSettings, asked_through, has_choices
from evalgate.model.detector_settings import NAME, key, schema_ref

_CREDENTIAL = (
    r"key|code|(.*[-_])?((api|access|secret|subscription|functions)[-_]?key"
    r"|auth|authorization|cookie|password|secret|sig|signature|token)"
)


class ServerSettings(ModelSettings, frozen=True, kw_only=True):
    """The settings of a model on a server."""

    model: Annotated[str | None, key("The server knows the model by this name.", **schema_ref("text"))] = None
    api_key_env: Annotated[str | None, key("This environment variable holds the API key.", **NAME)] = None
    concurrency: Annotated[int, key("This many requests are sent at once.", type="integer", minimum=1, maximum=256)] = 4
    retries: Annotated[
        int,
        key(
            "A request is retried this often after 408, 409, 429, 5xx or a dropped connection.",
            type="integer",
            minimum=0,
            maximum=20,
        ),
    ] = 4
    request: Annotated[
        dict[str, Any],
        key("These fields are added to each request, or replace evalgate's. `null` removes one.", type="object"),
    ] = {}
    headers: Annotated[
        dict[str, str],
        key(
            "These HTTP headers are added. A value may use `${NAME}`, which is not saved.",
            type="object",
            additionalProperties={"type": ["string", "number", "boolean"]},
        ),
    ] = {}

    def texts_with_variables(self) -> Iterator[tuple[str, str]]:
        """Adds the headers and the query, which may choose the model. A key does not, so it is left out."""
        yield from super().texts_with_variables()
        for place, pairs in (("headers", self.headers.items()), ("openai", query_of(self.target))):
            yield from ((place, value) for name, value in pairs if not is_credential(name))


def is_credential(name: str) -> bool:
    """Says whether a header or a parameter of the URL is, by its name, a key or a password."""
    return re.fullmatch(_CREDENTIAL, name, re.IGNORECASE) is not None


def query_of(url: str) -> list[tuple[str, str]]:
    """Returns the name and value of each parameter of a URL, as written."""
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return [(name, value) for name, _, value in pairs]


OPENAI_KIND = Kind(
    name="openai",
    schema={"description": "Requests go to the OpenAI-compatible server at this base URL.", **NAME},
    settings=ServerSettings,
    shared_keys=("timeout",),
    read=lazy("llm.openai.checks", "read_server"),
    text_keys=("labels", "model", "headers"),
    asked=asked_through("llm.openai.client"),
    size_pool=lambda job, asked, *_: (job, asked or cast(ServerSettings, job.members[0]).concurrency),
    is_model=True,
    asks_server=True,
    gives_only_likeliest=has_choices,
)
