"""An OTLP receiver on loopback, which decodes the protobuf."""

import asyncio
from contextlib import contextmanager
from types import SimpleNamespace

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.support.loopback import serving
from tests.support.waiting import eventually


class Collector:
    def __init__(self):
        self.spans, self.raw, self.headers = [], b"", {}
        self.hangs = False

    def env(self, **more):
        return {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url, "OTEL_BSP_SCHEDULE_DELAY": "50", **more}

    def span(self, trace, name, kind=None):
        def found():
            return [s for s in self.spans if (s.trace, s.name) == (trace, name) and kind in (None, s.kind)]

        return eventually(found)[0]

    async def take(self, request):
        body, self.headers = await request.read(), request.headers
        if self.hangs:
            await asyncio.Event().wait()
        self.raw += body
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.resource = _attributes(batch.resource)
            self.spans += [_plain(span) for scope in batch.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")


@contextmanager
def collecting():
    collector, app = Collector(), web.Application()
    app.router.add_post("/v1/traces", collector.take)
    with serving(app) as collector.url:
        yield collector


def _plain(span):
    return SimpleNamespace(
        name=span.name,
        kind=Span.SpanKind.Name(span.kind).removeprefix("SPAN_KIND_").lower(),
        trace=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent=span.parent_span_id.hex(),
        links=[link.trace_id.hex() for link in span.links],
        failed=span.status.code == Status.STATUS_CODE_ERROR,
        attributes=_attributes(span),
    )


def _attributes(owner):
    return {pair.key: _value(pair.value) for pair in owner.attributes}


def _value(value):
    held = getattr(value, kind := value.WhichOneof("value"))
    return [_value(item) for item in held.values] if kind == "array_value" else held
