"""Says which part of a run an error came from."""

from evalgate.support.errors import EvalgateError


def in_context(error: EvalgateError, context: str, place: str = "") -> EvalgateError:
    """Returns the error with `context` before its cause. Given a new `place`, its own follows the context."""
    own_place = error.place if place else ""
    cause = ": ".join(part for part in (context, own_place, error.cause) if part)
    return error.replace(cause=cause, place=place or error.place)
