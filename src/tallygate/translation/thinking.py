"""Takes signed thinking out of a reply, and puts it back where it stood when the client sends that reply."""

from msgspec import Struct, field

from tallygate.core.jsonio import Json


class Thinking(Struct):
    #: The blocks before any text or call.
    opening: list[Json] = field(default_factory=list)
    #: The others, by the number of calls before them.
    later: dict[int, list[Json]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.opening or self.later)

    def restore(self, turn: Json) -> None:
        """`turn` is one of `turns_with_calls`."""
        blocks, calls = list(self.opening), 0
        for block in turn["content"]:
            if block["type"] == "tool_use":
                blocks += self.later.get(calls, ())
                calls += 1
            blocks.append(block)
        turn["content"] = [*blocks, *self.later.get(calls, ())]


def turns_with_calls(translated: Json) -> dict[str, Json]:
    """The model's turns that call tools, by the id of their first call."""
    return {
        next(block["id"] for block in blocks if block["type"] == "tool_use"): turn
        for turn in translated["messages"]
        if type(blocks := turn["content"]) is list and blocks[-1]["type"] == "tool_use"
    }
