"""Reads the tool calls that a reply proposes, and writes the same reply with a text in their place."""

from tallygate.doors.llm.proposed.base import Ambiguous, Reply
from tallygate.doors.llm.proposed.chat import ChatReply
from tallygate.doors.llm.proposed.messages import MessagesReply
from tallygate.doors.llm.proposed.responses import ResponsesReply

#: By the dialect's name.
REPLIES: dict[str, type[Reply]] = {"chat": ChatReply, "messages": MessagesReply, "responses": ResponsesReply}

__all__ = ["REPLIES", "Ambiguous", "Reply", "ResponsesReply"]
