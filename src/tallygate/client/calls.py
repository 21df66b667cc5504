"""One call of a guarded function. Each step blocks, so the async decorator runs it on a thread."""

import inspect
import json
from collections.abc import Collection
from contextlib import closing
from typing import Any

from tallygate.client.errors import GatewayError, Stopped, ToolFailed
from tallygate.client.transport import Post, encode

_OUTCOME = "tallygate/outcome"


class Call:
    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        tool: str,
        given: inspect.BoundArguments,
        skip: Collection[str],
    ) -> None:
        self._url, self._headers = url, headers
        self._held = Post(f"{url}/actions", headers)
        self._given = given
        given.apply_defaults()
        parameters = given.signature.parameters
        self._rest = next((name for name, p in parameters.items() if p.kind is p.VAR_KEYWORD), "")
        arguments = {**given.arguments, **given.arguments.get(self._rest, {})}
        arguments = {name: value for name, value in arguments.items() if name not in (self._rest, *skip)}
        defaults = [
            n for n, p in parameters.items() if n in arguments and _is_default(arguments[n], p.default)
        ]
        self._request = encode({"tool": tool, "arguments": arguments, "defaults": defaults})
        self._reply: dict[str, Any] = {}

    def begin(self) -> bool:
        """True once the intent is committed, and the function is to run. Otherwise ask for `result`."""
        self._held.send(self._request)
        self._reply = self._held.receive()
        return "go" in self._reply

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The caller's, with those that the contract has the gateway fill in."""
        given = self._given
        more: dict[str, Any] = {}
        for name, value in self._reply["arguments"].items():
            (given.arguments if name in given.arguments else more)[name] = value
        return given.args, given.kwargs | more

    def returned(self, value: Any) -> Any:
        """The very `value`, unless the gateway changed it."""
        text = value if isinstance(value, str) else encode(value).decode()
        self._report(text, failed=False)
        return value if self._text() == text else self._parsed(as_text=isinstance(value, str))

    def raised(self, error: Exception) -> Exception:
        """A framework shows an exception's message to the model, so that is guarded like a result."""
        self._report(str(error), failed=True)
        return error if self._text() == str(error) else ToolFailed(self._text())

    def result(self) -> Any:
        """Of a call that did not run now: that of the earlier call which it repeats."""
        return self._parsed(as_text=self._given.signature.return_annotation in (str, "str"))

    def close(self) -> None:
        """Between `begin` and the report, this leaves the outcome unknown."""
        self._held.close()

    def _report(self, text: str, *, failed: bool) -> None:
        try:
            with closing(Post(f"{self._url}/actions/outcome", self._headers)) as post:
                post.send(encode({"id": self._reply["go"], "text": text, "failed": failed}))
            self._reply = self._held.receive()
        except GatewayError as error:
            sentence = f"The call ran, but its outcome is not on record: {error}. Do not repeat it."
            raise Stopped(
                sentence, {"status": "outcome_unknown", "reason_codes": ["not_recorded"]}
            ) from error

    def _text(self) -> str:
        result = self._reply["result"]
        text = "\n".join(block["text"] for block in result["content"])
        if outcome := result.get("_meta", {}).get(_OUTCOME):
            raise Stopped(text, outcome) from None
        return text

    def _parsed(self, *, as_text: bool) -> Any:
        text = self._text()
        try:
            return text if as_text else json.loads(text)
        except ValueError:
            return text


def _is_default(value: Any, default: Any) -> bool:
    """Frameworks pass a parameter's default as if the model had given it."""
    return default is not inspect.Parameter.empty and (value is default or encode(value) == encode(default))
