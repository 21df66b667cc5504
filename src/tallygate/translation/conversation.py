"""Turns Chat Completions' messages into a system prompt and turns."""

from collections.abc import Callable, Mapping

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.translation import parts
from tallygate.translation.fields import Untranslatable, chosen, each, inner, only, optional, required

_FIELDS = frozenset({"role", "content", "name", "cache_control"})
#: The last three say nothing more when a reply is sent back. `extra_content` holds Gemini's signatures.
_ASSISTANT_FIELDS = _FIELDS | {"tool_calls", "refusal", "reasoning_content", "parsed", "extra_content"}
_TOOL_FIELDS = _FIELDS | {"tool_call_id"}
_CALL_FIELDS = frozenset({"id", "type", "function", "index", "extra_content"})
_FUNCTION_FIELDS = frozenset({"name", "arguments", "parsed_arguments"})


class Conversation:
    def __init__(self, body: Json) -> None:
        #: Later system messages join it too, since only some models take one between turns.
        self.system: list[Json] = []
        self.turns: list[Json] = []
        self._results: list[Json] = []
        for index, message in enumerate(required(body, "", "messages", list)):
            if type(message) is not dict:
                raise Refusal(f"'messages[{index}]' must be an object")
            text = message.get("content")
            # Most of a long conversation is the same in both APIs.
            plain = len(message) == 2 and type(text) is str and text and not text.isspace()
            if plain and message.get("role") in ("user", "assistant"):
                self.turns.append(message)
            else:
                at = f"messages[{index}]."
                chosen(message, at, "role", _ROLES)(self, message, at)
        if not self.turns:
            raise Untranslatable("messages", hint="add a user message")

    def cache_all(self) -> None:
        last = self.turns[-1]
        *earlier, block = (
            last["content"] if type(last["content"]) is list else parts.text_blocks(last["content"])
        )
        self.turns[-1] = last | {"content": [*earlier, {"cache_control": parts.CACHED} | block]}

    def _system(self, message: Json, at: str) -> None:
        only(message, at, _FIELDS)
        self.system += _finished(parts.blocks(message, at, parts.TEXT), message, at)

    def _user(self, message: Json, at: str) -> None:
        only(message, at, _FIELDS)
        if not (blocks := parts.blocks(message, at, parts.SHOWN)):
            raise Untranslatable(f"{at}content", hint="a user message must not be blank")
        self.turns.append({"role": "user", "content": _finished(blocks, message, at)})

    def _assistant(self, message: Json, at: str) -> None:
        only(message, at, _ASSISTANT_FIELDS)
        blocks = parts.blocks(message, at, parts.SAID)
        blocks += parts.text_blocks(optional(message, at, "refusal", str))
        blocks += (_call(*entry) for entry in each(message, at, "tool_calls"))
        if blocks:
            self.turns.append({"role": "assistant", "content": _finished(blocks, message, at)})

    def _tool(self, message: Json, at: str) -> None:
        """The results of parallel calls must share one turn. A result's `name` only repeats its call's."""
        only(message, at, _TOOL_FIELDS)
        content = message.get("content")
        result = {
            "type": "tool_result",
            "tool_use_id": required(message, at, "tool_call_id", str),
            "content": content if type(content) is str else parts.blocks(message, at, parts.SHOWN),
        }
        if not self.turns or self.turns[-1]["content"] is not self._results:
            self._results = []
            self.turns.append({"role": "user", "content": self._results})
        self._results.append(result | parts.cache_mark(message, at))


_ROLES: Mapping[str, Callable[[Conversation, Json, str], None]] = {
    "system": Conversation._system,
    "developer": Conversation._system,
    "user": Conversation._user,
    "assistant": Conversation._assistant,
    "tool": Conversation._tool,
}


def _finished(blocks: list[Json], message: Json, at: str) -> list[Json]:
    """With the message's cache mark, and its speaker's name, which a model can only be told as text."""
    if not blocks:
        return blocks
    blocks[-1] |= parts.cache_mark(message, at)
    name = optional(message, at, "name", str)
    return parts.text_blocks(name and f"{name}:") + blocks


def _call(call: Json, at: str) -> Json:
    only(call, at, _CALL_FIELDS)
    function, within = inner(call, at, "function", _FUNCTION_FIELDS)
    arguments = (optional(function, within, "arguments", str) or "").strip() or "{}"
    return {
        "type": "tool_use",
        "id": required(call, at, "id", str),
        "name": required(function, within, "name", str),
        "input": jsonio.parse_object(arguments.encode(), f"'{within}arguments'"),
    }
