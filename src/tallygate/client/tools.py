"""The decorator."""

import asyncio
import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeVar, cast, overload

from tallygate.client.calls import Call
from tallygate.client.errors import GatewayError, Stopped
from tallygate.client.transport import Post, encode

F = TypeVar("F", bound=Callable[..., Any])
OnStop = Literal["raise", "return"]

#: Async calls that can wait for the gateway at once. In the loop's own few threads they would starve others.
MAX_THREADS = 512
_threads = ThreadPoolExecutor(MAX_THREADS, "tallygate")


class Tallygate:
    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        """`key` may be a run token. The defaults, TALLYGATE_URL and TALLYGATE_KEY, are read at each call."""
        self._url = url
        self._key: ContextVar[str | None] = ContextVar("tallygate_key", default=key)

    def start_run(self, request: str, *, user: str | None = None, agent: str | None = None) -> str:
        """Returns a run token. `request` is the user's own words, which vouch for the targets they name."""
        with closing(Post(f"{self._address()}/runs", self._headers())) as post:
            post.send(encode({"input": request, "user": user, "agent": agent}))
            return str(post.receive()["token"])

    @contextmanager
    def using(self, key: str) -> Iterator[None]:
        """Calls in this context, and in tasks that begin in it, present `key`."""
        before = self._key.set(key)
        try:
            yield
        finally:
            self._key.reset(before)

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self, /, *, name: str | None = None, ignore: Collection[str] = (), on_stop: OnStop = "raise"
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        ignore: Collection[str] = (),
        on_stop: OnStop = "raise",
    ) -> F | Callable[[F], F]:
        """Runs the function only as the tenant's contract for `name`, by default its own name, allows.

        `ignore` names parameters that the model does not fill, such as a framework's context. With
        `on_stop="return"`, a stopped call returns the sentence for the model in place of raising `Stopped`.
        """

        def decorate(function: F) -> F:
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise TypeError("a generator cannot be a guarded tool: it would run after its call has ended")
            signature, skip = inspect.signature(function), {"self", "cls", *ignore}

            def new_call(*args: Any, **kwargs: Any) -> Call:
                given = signature.bind(*args, **kwargs)
                return Call(self._address(), self._headers(), name or function.__name__, given, skip)

            wrap = _wrap_async if inspect.iscoroutinefunction(function) else _wrap
            return cast(F, functools.wraps(function)(wrap(function, new_call, on_stop)))

        return decorate(function) if function else decorate

    def _address(self) -> str:
        url = self._url or os.environ.get("TALLYGATE_URL", "")
        if not url.startswith(("http://", "https://")):
            raise GatewayError(
                "the gateway's http or https address is needed: pass `url` or set TALLYGATE_URL"
            )
        return url.rstrip("/")

    def _headers(self) -> dict[str, str]:
        key = (self._key.get() or os.environ.get("TALLYGATE_KEY", "")).strip()
        if not key or not key.isprintable():
            raise GatewayError("a key or a run token is needed: pass `key` or set TALLYGATE_KEY")
        return {"authorization": f"Bearer {key}"}


def _wrap(function: Callable[..., Any], new_call: Callable[..., Call], on_stop: OnStop) -> Callable[..., Any]:
    def run(call: Call) -> Any:
        if not call.begin():
            return call.result()
        args, kwargs = call.arguments()
        try:
            value = function(*args, **kwargs)
        except Exception as error:  # noqa: BLE001 - raised again once it is on record
            failure = error
        else:
            return call.returned(value)
        raise call.raised(failure)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            with closing(new_call(*args, **kwargs)) as call:
                return run(call)
        except Stopped as stopped:
            return _stop(stopped, on_stop)

    return guarded


def _wrap_async(
    function: Callable[..., Any], new_call: Callable[..., Call], on_stop: OnStop
) -> Callable[..., Any]:
    async def run(call: Call) -> Any:
        in_thread = functools.partial(asyncio.get_running_loop().run_in_executor, _threads)
        if not await in_thread(call.begin):
            return call.result()
        args, kwargs = call.arguments()
        try:
            value = await function(*args, **kwargs)
        except Exception as error:  # noqa: BLE001 - raised again once it is on record
            failure = error
        else:
            return await in_thread(call.returned, value)
        raise await in_thread(call.raised, failure)

    async def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            with closing(new_call(*args, **kwargs)) as call:
                return await run(call)
        except Stopped as stopped:
            return _stop(stopped, on_stop)

    return guarded


def _stop(stopped: Stopped, on_stop: OnStop) -> str:
    if on_stop == "return":
        return str(stopped)
    raise stopped
