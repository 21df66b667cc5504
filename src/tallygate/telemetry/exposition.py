"""Prometheus's text format. It is imported at the first scrape."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from tallygate.telemetry.instruments import Gauge, Histogram, Instrument, Labels
from tallygate.telemetry.metrics import ALL
from tallygate.telemetry.snapshots import Totals


@dataclass
class _Collected(Collector):
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def text(totals: Totals, gauges: Iterable[Gauge]) -> bytes:
    counted = [_family(one, totals[one.name]) for one in ALL]
    return generate_latest(_Collected(counted + [_family(one, dict(one.series())) for one in gauges]))


def _family(one: Instrument, series: Mapping[Labels, Sequence[float]]) -> Metric:
    if isinstance(one, Histogram):
        histogram = HistogramMetricFamily(one.name, one.meaning, labels=one.labels)
        bounds = [*map(floatToGoString, one.bounds), "+Inf"]
        for labels, (*counts, total) in sorted(series.items()):
            histogram.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), total)
        return histogram
    kind = GaugeMetricFamily if isinstance(one, Gauge) else CounterMetricFamily
    family = kind(one.name, one.meaning, labels=one.labels)
    for labels, (value,) in sorted(series.items()):
        family.add_metric(labels, value)
    return family
