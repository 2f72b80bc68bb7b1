"""The codes of the errors, warnings and notes about reading a spec."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {}
