"""What the gateway has learned from a model request, whichever API it is in."""

from collections.abc import Mapping
from typing import Any

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.core.traces import trace_id

#: More than any model bills for one image, whatever its size.
IMAGE_TOKENS = 50_000
ANTHROPIC_IMAGE_TOKENS = 8000
#: What a provider adds to the prompt when there are tools, and for each tool that it defines itself.
TOOL_PROMPT_TOKENS = 1000
BUILT_IN_TOOL_TOKENS = 6000
#: What the results of one web search add.
SEARCH_TOKENS = 40_000
#: Searches that a request gets when it sets no limit on them.
DEFAULT_SEARCHES = 10
MAX_COUNT = 10**9
MAX_FEATURE_LENGTH = 128


class Request:
    def __init__(self, raw: bytes, headers: Mapping[bytes, bytes], *, on_behalf: bool = False) -> None:
        self.raw = raw
        self.headers = headers
        #: The gateway made it, for a server or a judge.
        self.on_behalf = on_behalf
        self.feature = headers.get(b"x-tallygate-feature", b"").decode(errors="replace") or None
        if self.feature and len(self.feature) > MAX_FEATURE_LENGTH:
            raise Refusal(f"X-Tallygate-Feature is over {MAX_FEATURE_LENGTH} characters")
        self.trace = trace_id(headers.get(b"traceparent"))
        self.body = jsonio.parse_object(raw)
        model = self.body.get("model")
        if not isinstance(model, str) or not model:
            raise Refusal("the request needs a 'model', as text")
        self.model = model
        self.stream = self.body.get("stream")
        if self.stream is not None and type(self.stream) is not bool:
            raise Refusal("'stream' must be true or false")
        self.output_limit: int | None = None
        #: The provider rejects an output limit below this.
        self.output_needed = 0
        #: How many times the provider may write to the output limit, and read the prompt.
        self.outputs = 1
        self.readings = 1
        #: An upper bound: no token is shorter than a byte.
        self.prompt_tokens = len(raw)
        #: The prompt has content whose size the request does not show.
        self.open_ended = False
        self.searches = 0
        #: The conversation itself declares web search, so a turn that continues from this one has it too.
        self.hands_on_search = False
        #: Settings that change the price, and features that can be neither metered nor guarded.
        self.variant: dict[str, str] = {}
        self.unguarded: list[str] = []
        #: Provider-side ids that it continues from or refers to, and those that only label inline content.
        self.references: list[str] = []
        self.labels: list[str] = []
        #: The latest signed or encrypted state, which only the provider that made it can read.
        self.sealed: str | None = None
        #: The id of the latest tool call that the conversation answers.
        self.answers: str | None = None
        #: The names of the tools that the model is shown.
        self.tools: list[object] = []
        #: Members to send in place of the caller's.
        self.changes: Json = {}

    def flag(self, *names: str) -> None:
        """Notes each of these members that is set."""
        if not self.body.keys().isdisjoint(names):
            self.unguarded += filter(self.body.get, names)

    def bound_searches(self) -> None:
        """For Responses, where one member limits the calls of all the provider's tools."""
        self.searches = count(self.body, "max_tool_calls") or DEFAULT_SEARCHES
        self.changes["max_tool_calls"] = self.searches

    def refer(self, value: object, name: str) -> None:
        if value is not None:
            if not isinstance(value, str):
                raise Refusal(f"{name!r} must be text")
            self.references.append(value)

    def price_by(self, name: str, *standard: str) -> None:
        value = self.body.get(name)
        if value is not None and value not in standard:
            self.variant[name] = str(value)[:40]

    def rewrite(self, body: Json) -> None:
        """Makes it the same request in another API. Only before a dialect has inspected it."""
        self.body, self.raw = body, jsonio.encode(body)
        self.prompt_tokens = len(self.raw)

    def with_changes(self, changes: Json) -> Json:
        """The members to send. The values of all others keep their bytes."""
        return {**jsonio.members(self.raw), **self.changes, **changes}


def count(holder: Json, name: str, least: int = 1) -> int | None:
    """Other types and ranges are refused, since some servers would read "9" as nine, or -1 as no limit."""
    value = holder.get(name)
    if value is None:
        return None
    if type(value) not in (int, float) or not least <= value <= MAX_COUNT or value != int(value):
        shown = f"the text {quoted(value)}" if isinstance(value, str) else quoted(value)
        raise Refusal(f"{name!r} must be a whole number from {least} to {MAX_COUNT:,}, not {shown}")
    return int(value)


def member(holder: Json, name: str, checked: frozenset[str] | None = None) -> Json:
    """An inner object, empty if it is not set. No key of it may differ only by case from one in `checked`."""
    value: Any = holder.get(name)
    if value is None:
        return {}
    if type(value) is not dict:
        raise Refusal(f"{name!r} must be an object")
    if checked:
        jsonio.refuse_lookalike_keys(value, checked)
    return value


def objects(holder: Json, name: str, *, required: bool = False) -> list[Json]:
    value: Any = holder.get(name)
    if value is None and not required:
        return []
    if type(value) is not list or not {dict}.issuperset(map(type, value)):
        raise Refusal(f"{name!r} must be a list of objects")
    return value
