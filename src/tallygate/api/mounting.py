"""Serves endpoints."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from inspect import Parameter, isclass
from typing import IO, TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response, Security
from fastapi.responses import PlainTextResponse, StreamingResponse
from pydantic import BaseModel

from tallygate.api.access import Requirement
from tallygate.api.endpoints import Call, Endpoint, Routes, Sent, Zip
from tallygate.api.intake import UPLOAD
from tallygate.api.people import Person
from tallygate.core.callers import Caller
from tallygate.doors.admission import Admission

if TYPE_CHECKING:
    from tallygate.api.site import Site

_CHUNK_BYTES = 2**16

_OTHER_THAN_JSON: dict[object, dict[str, Any]] = {
    str: {"response_class": PlainTextResponse},
    Zip: {"response_class": StreamingResponse, "response_model": None},
}


def router(admission: Admission, site: "Site", *groups: Routes) -> APIRouter:
    routes = APIRouter()
    for group in groups:
        for endpoint in group.endpoints:
            routes.add_api_route(
                endpoint.path,
                _handler(admission, site, endpoint),
                methods=[endpoint.method],
                name=endpoint.run.__name__,
                status_code=endpoint.status,
                tags=[group.tag],
                openapi_extra=UPLOAD if endpoint.upload else None,
                **_OTHER_THAN_JSON.get(endpoint.signature.return_annotation, {}),
            )
    return routes


def _handler(
    admission: Admission, site: "Site", endpoint: Endpoint[..., Any]
) -> Callable[..., Awaitable[Any]]:
    async def handle(caller: Caller, **arguments: Any) -> Any:
        result = await endpoint.run(Call(site, caller), **arguments)
        return _download(result.file) if isinstance(result, Zip) else result

    needs = endpoint.needs
    gate = (
        Person(admission, needs)
        if needs.or_person
        else Requirement(admission, needs.scope, needs.holder, stops=needs.stops)
    )
    check = Security(gate, scopes=[needs.scope.value])
    parameters = [
        Parameter("caller", Parameter.POSITIONAL_OR_KEYWORD, annotation=Annotated[Caller, check]),
        *(_beside_a_file(one) if endpoint.upload else one for one in endpoint.signature.parameters.values()),
    ]
    vars(handle)["__signature__"] = endpoint.signature.replace(parameters=parameters)
    handle.__doc__ = endpoint.run.__doc__
    return handle


def _beside_a_file(parameter: Parameter) -> Parameter:
    kind = parameter.annotation
    if kind is Sent:
        return parameter.replace(annotation=Request)
    is_model = isclass(kind) and issubclass(kind, BaseModel)
    return parameter.replace(annotation=Annotated[kind, Query()]) if is_model else parameter


def _download(file: IO[bytes]) -> Response:
    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    return StreamingResponse(chunks(), media_type="application/zip")
