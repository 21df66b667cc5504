"""Sends spans to a collector, from a thread with a bounded queue. It is imported only if tracing is on."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.metadata import version
from threading import Thread
from typing import Self

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from tallygate.core.errors import Refusal
from tallygate.telemetry import spans
from tallygate.telemetry.logs import Seldom
from tallygate.telemetry.spans import PARENT, Attributes, Kind, Span

#: How long a worker that is stopping waits for the collector to take its last spans.
FLUSH_SECONDS = 2
#: With the collector down, the library would complain of each batch and each span that it drops.
COMPLAINT_SECONDS = 60

_W3C = TraceContextTextMapPropagator()
_NOISY = (
    "opentelemetry.exporter.otlp.proto.http.trace_exporter",
    "opentelemetry.sdk._shared_internal",
    "urllib3.connectionpool",
)


class _Span(Span):
    def __init__(self, inner: trace.Span) -> None:
        self.inner = inner
        self.trace_id = trace.format_trace_id(inner.get_span_context().trace_id)

    def __bool__(self) -> bool:
        """Also when it is not sampled, since its ids still go upstream and on the audit record."""
        return True

    def __enter__(self) -> Self:
        self._outer = spans.current.get()
        spans.current.set(self)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        spans.current.set(self._outer)
        # An error's message may quote content, so only its kind is kept.
        if error is not None:
            self.fail(error.code if isinstance(error, Refusal) else type(error).__name__)
        self.inner.end()

    def describe(self, attributes: Attributes, name: str | None = None) -> None:
        self.inner.set_attributes({key: value for key, value in attributes.items() if value is not None})
        if name:
            self.inner.update_name(name)

    def fail(self, code: str) -> None:
        self.inner.set_attribute("error.type", code)
        self.inner.set_status(trace.StatusCode.ERROR)

    def carrier(self) -> dict[str, str]:
        carrier: dict[str, str] = {}
        _W3C.inject(carrier, trace.set_span_in_context(self.inner, Context()))
        return carrier


def start() -> Callable[[], Awaitable[None]]:
    """Turns tracing on, and returns what stops it. The library reads the `OTEL_*` variables itself.

    The provider is not made the global one, or FastAPI would export URLs and exceptions through it.
    """
    ours = Resource.create({"service.name": "tallygate", "service.version": version("tallygate")})
    provider = TracerProvider(resource=ours.merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    for name in _NOISY:
        logging.getLogger(name).addFilter(Seldom(COMPLAINT_SECONDS))
    spans.starter = partial(_start_span, provider.get_tracer("tallygate"))
    return partial(_stop, provider)


def _start_span(tracer: trace.Tracer, name: str, kind: Kind, sent: object) -> Span:
    """A parent that was sent wins, and the request that brought it is linked, as MCP's conventions ask."""
    around = spans.current.get()
    parent = around.inner if isinstance(around, _Span) else trace.INVALID_SPAN
    links = []
    if isinstance(sent, str):
        remote = trace.get_current_span(_W3C.extract({PARENT: sent}, Context()))
        if remote.get_span_context().is_valid:
            links = (
                [trace.Link(parent.get_span_context())] if around and around.carrier()[PARENT] != sent else []
            )
            parent = remote
    context = trace.set_span_in_context(parent, Context())
    return _Span(tracer.start_span(name, context, trace.SpanKind[kind.upper()], links=links))


async def _stop(provider: TracerProvider) -> None:
    flushing = Thread(target=provider.shutdown, daemon=True)
    flushing.start()
    await asyncio.to_thread(flushing.join, FLUSH_SECONDS)
