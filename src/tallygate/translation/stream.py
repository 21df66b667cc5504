"""Turns a Messages stream into chat completion chunks."""

from tallygate.core import jsonio, sse
from tallygate.core.jsonio import Json
from tallygate.translation.errors import chat_error
from tallygate.translation.reply import Piece, Reply
from tallygate.translation.shapes import Block, Event, read_event, unreadable

_DONE = sse.write(b"[DONE]")


class Stream(Reply):
    """Text goes out as it comes. Calls and the finish wait for the closing event, which is always held."""

    def __init__(self, created: int, *, with_usage: bool) -> None:
        super().__init__(created)
        self._with_usage = with_usage
        self._head["object"] = "chat.completion.chunk"
        self._open: dict[int, Piece] = {}
        self._before_delta = self._envelope()

    def feed(self, events: bytes) -> bytes:
        """Takes and returns whole events."""
        return b"".join([self._translated(event.data) for event in sse.events(events)])

    def _translated(self, data: bytes) -> bytes:
        event = read_event(data)
        match event.type:
            case "content_block_delta":
                return self._added(event)
            case "content_block_start" if event.content_block:
                return self._opened(event.index, event.content_block)
            case "message_start" if event.message:
                self._begin(event.message)
                self._before_delta = self._envelope()
                opened = (self._opened(*entry) for entry in enumerate(event.message.content))
                return b"".join([self._chunk({"role": "assistant", "content": ""}), *opened])
            case "message_delta":
                self._ending = event.delta if event.delta.stop_reason else self._ending
                self._count(event.usage)
            case "message_stop":
                return self._closing()
            case "error":
                return sse.write(chat_error(data))
            case "ping":
                return sse.KEEP_ALIVE
        return b""

    def _opened(self, index: int, block: Block) -> bytes:
        self._open[index] = Piece(block)
        self._pieces.append(self._open[index])
        return self._words(block.text, block.thinking)

    def _added(self, event: Event) -> bytes:
        delta = event.delta
        if not delta.text:
            if event.index not in self._open:
                raise unreadable("it adds to a block that it did not start")
            piece = self._open[event.index]
            piece.fragments.append(delta.partial_json or delta.thinking)
            piece.block.signature += delta.signature
        return self._words(delta.text, delta.thinking)

    def _words(self, text: str, thinking: str) -> bytes:
        if text:
            return self._chunk({"content": text})
        return self._chunk({"reasoning_content": thinking}) if thinking else b""

    def _closing(self) -> bytes:
        reason = self._finish_reason()
        deltas: list[Json] = [{"tool_calls": [{"index": n, **call}]} for n, call in enumerate(self._calls())]
        if refusal := self._refusal():
            deltas.append({"refusal": refusal})
        chunks = [*map(self._chunk, deltas), self._chunk({}, jsonio.encode(reason))]
        if self._with_usage and (usage := self._usage()):
            chunks.append(sse.write(jsonio.encode(self._head | {"choices": [], "usage": usage})))
        return b"".join([*chunks, _DONE])

    def _envelope(self) -> bytes:
        """All of a chunk that comes before its delta, encoded once."""
        head = self._head | {"usage": None} if self._with_usage else self._head
        return b'data: %b,"choices":[{"index":0,"delta":' % jsonio.encode(head).removesuffix(b"}")

    def _chunk(self, delta: Json, reason: bytes = b"null") -> bytes:
        return b'%b%b,"finish_reason":%b}]}\n\n' % (self._before_delta, jsonio.encode(delta), reason)
