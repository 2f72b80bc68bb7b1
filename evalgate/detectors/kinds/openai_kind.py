"""`openai`: a model behind an OpenAI-compatible server."""

from typing import Annotated, Any, cast
from urllib.parse import urlsplit

from evalgate.detectors.kind import Kind, Written
from evalgate.detectors.kinds.language_model import ModelSettings, asked_through, has_choices, read_model
from evalgate.model.detector_settings import NAME, Role, key, like


class ServerSettings(ModelSettings, frozen=True, kw_only=True):
    model: Annotated[str | None, key("The model's name on the server.", **like("text"))] = None
    api_key_env: Annotated[str | None, key("The environment variable that holds the API key.", **NAME)] = None
    concurrency: Annotated[int, key("Requests in flight at once.", type="integer", minimum=1, maximum=256)] = 4
    retries: Annotated[int, key("Retries after 429 and 503.", type="integer", minimum=0, maximum=20)] = 4


def _read(section: Written, role: Role) -> dict[str, Any]:
    given = read_model(section, "openai", role)
    try:
        url = urlsplit(given["target"])
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        section.lint("openai", "'openai' must be a URL, like http://127.0.0.1:8080/v1.")
    elif "@" in url.netloc:
        section.lint("openai", "the spec is saved with each run: put credentials in 'api_key_env'.")
    return given


KIND = Kind(
    name="openai",
    schema={"description": "The base URL of an OpenAI-compatible server.", **NAME},
    settings=ServerSettings,
    shared_keys=("timeout",),
    read=_read,
    text_keys=("labels", "model"),
    asked=asked_through("openai"),
    size_pool=lambda job, asked, *_: (job, asked or cast(ServerSettings, job.members[0]).concurrency),
    is_model=True,
    gives_only_likeliest=has_choices,
)
