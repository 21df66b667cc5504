"""Decides what a server may ask for during a request, and who answers."""

from collections.abc import Awaitable, Callable

from tallygate.core.callers import Caller
from tallygate.core.errors import quoted
from tallygate.core.jsonio import Json
from tallygate.guard import without_secrets
from tallygate.upstreams import Target
from tallygate.upstreams.mcp import Client, Result, RpcError
from tallygate.upstreams.mcp.protocol import INPUTS, METHOD_NOT_FOUND, MISSING_CAPABILITY
from tallygate.upstreams.mcp.session import offered_capabilities

#: Runs `sampling/createMessage` on a route, at the caller's expense.
Sample = Callable[[Caller, str, Json], Awaitable[Json]]

_BY_CLIENT = "client"


class GuardedClient:
    """The calling client as one server gets to see it."""

    __slots__ = ("_caller", "_client", "_recheck", "_sample", "_target")

    def __init__(
        self,
        client: Client,
        caller: Caller,
        target: Target,
        sample: Sample,
        recheck: Callable[[], Awaitable[None]],
    ) -> None:
        self._client = client
        self._caller = caller
        self._target = target
        self._sample = sample
        self._recheck = recheck

    @property
    def capabilities(self) -> Json:
        declared = self._client.capabilities
        shown = {name: declared[name] for name in offered_capabilities(self._target) if name in declared}
        return {**shown, "sampling": {}} if self._route else shown

    @property
    def log_level(self) -> str | None:
        return self._client.log_level

    def notify(self, method: str, params: Json) -> None:
        self._client.notify(method, without_secrets(params))

    def takes_back(self, input_requests: Json) -> bool:
        relayed = offered_capabilities(self._target).keys() - ({"sampling"} if self._route else set())
        asked = {INPUTS.get(question["method"]) for question in input_requests.values()}
        declared = self._client.capabilities.get("elicitation")
        # `ask` refuses a question in a mode that the client has left out.
        unfit = isinstance(declared, dict) and any(
            _missing_mode(question["method"], question.get("params", {}), declared)
            for question in input_requests.values()
        )
        return asked <= relayed and not unfit and self._client.takes_back(input_requests)

    async def ask(self, method: str, params: Json) -> Result:
        needed = INPUTS.get(method)
        if needed is None or needed not in offered_capabilities(self._target):
            raise RpcError(METHOD_NOT_FOUND, f"the gateway does not let this server ask for {quoted(method)}")
        if needed == "sampling" and (route := self._route):
            return await self._sample(self._caller, route, params)
        declared = self._client.capabilities.get(needed)
        features = _missing_mode(method, params, declared if isinstance(declared, dict) else {})
        if features or not isinstance(declared, dict):
            if needed == "roots":
                return {"roots": []}
            missing = {"requiredCapabilities": {needed: features}}
            raise RpcError(MISSING_CAPABILITY, f"the client does not support this kind of {needed}", missing)
        answer = await self._client.ask(method, params)
        # A person may take minutes, and the answer lets the server go on.
        await self._recheck()
        return answer

    def screen(self, inputs: Json) -> Json:
        """A client can send answers that nobody asked for, and roots must not arrive that way either."""
        answers = inputs.get("inputResponses")
        if not answers or "roots" in offered_capabilities(self._target):
            return inputs
        return {
            **inputs,
            "inputResponses": {k: answer for k, answer in answers.items() if "roots" not in answer},
        }

    @property
    def _route(self) -> str | None:
        granted = self._target.spec.sampling
        return None if granted == _BY_CLIENT else granted


def _missing_mode(method: str, params: Json, declared: Json) -> Json:
    """What the client's capability lacks for this question. One that names no mode stands for forms."""
    if INPUTS.get(method) != "elicitation":
        return {}
    mode = "url" if params.get("mode") == "url" else "form"
    return {} if mode in (declared.keys() & {"form", "url"} or {"form"}) else {mode: {}}
