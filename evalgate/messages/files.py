"""The codes of the errors, warnings and notes about files, YAML, JSON, git and saved runs."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {}
