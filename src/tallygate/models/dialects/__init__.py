"""One module for each API. They take data and return data."""

from tallygate.models.dialects.base import Dialect
from tallygate.models.dialects.chat import Chat
from tallygate.models.dialects.embeddings import Embeddings
from tallygate.models.dialects.messages import Messages
from tallygate.models.dialects.responses import Responses

CHAT, RESPONSES, MESSAGES, EMBEDDINGS = Chat(), Responses(), Messages(), Embeddings()

__all__ = ["CHAT", "EMBEDDINGS", "MESSAGES", "RESPONSES", "Dialect"]
