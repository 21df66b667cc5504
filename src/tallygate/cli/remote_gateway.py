"""Calls an endpoint over HTTP, by what its signature says."""

import asyncio
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import ExitStack
from typing import Any, ParamSpec, TypeVar

from pydantic import BaseModel

from tallygate.api.endpoints import Endpoint, Zip
from tallygate.cli.api import Api
from tallygate.cli.gateway import Gateway
from tallygate.cli.mode import route

P = ParamSpec("P")
T = TypeVar("T")


class Remote(Gateway):
    def __init__(self, api: Api) -> None:
        self.tenant, self._api = api.tenant, api

    async def call(self, endpoint: Endpoint[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(self.ask, endpoint, *args, **kwargs)

    def run(self, work: Awaitable[T]) -> T:
        return asyncio.run(asyncio.wait_for(work, None))

    def ask(self, endpoint: Endpoint[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        given = endpoint.signature.bind(*args, **kwargs).arguments
        path = endpoint.path_with(lambda name: route(given.pop(name))[1:])
        body = given.pop(endpoint.upload).data if endpoint.upload else None
        for name in [name for name, value in given.items() if isinstance(value, BaseModel)]:
            if endpoint.upload:
                given |= given.pop(name).model_dump(mode="json", exclude_unset=True)
            else:
                body = given.pop(name)
        chunks = self._api.stream(endpoint.method, path, body, **given)
        result: T = self._read(endpoint.signature.return_annotation, chunks)
        return result

    def _read(self, kind: Any, chunks: Iterator[bytes]) -> Any:
        if kind is not Zip:
            content = b"".join(chunks)
            return content.decode(errors="replace") if kind is str else self._api.read(kind, content)
        with ExitStack() as stack:
            spool = stack.enter_context(tempfile.TemporaryFile())
            spool.writelines(chunks)
            spool.seek(0)
            stack.pop_all()
        return Zip(spool)
