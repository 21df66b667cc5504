"""Lets a Chat Completions client use a model that speaks Messages. Nothing here does I/O.

A field of a request is *carried* to its counterpart, or is *idle* (null, empty or the API's default), or is
refused by name. *Thinking* is the signed blocks that Messages wants back with a tool's result, and that Chat
Completions has no place for.
"""

from tallygate.translation.errors import chat_error
from tallygate.translation.reply import Reply
from tallygate.translation.request import VERSION, to_messages, wants_usage
from tallygate.translation.stream import Stream
from tallygate.translation.thinking import Thinking, turns_with_calls

__all__ = [
    "VERSION",
    "Reply",
    "Stream",
    "Thinking",
    "chat_error",
    "to_messages",
    "turns_with_calls",
    "wants_usage",
]
