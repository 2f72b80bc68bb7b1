"""Loads the templates of the pages, so that every text given to them stays text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from evalgate.support.safetext import printable, printable_lines


def template(name: str) -> Template:
    """Returns the template of that name in this folder."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.globals |= {"kind": lambda block: type(block).__name__, "lines": printable_lines}
    return environment.get_template(name)
