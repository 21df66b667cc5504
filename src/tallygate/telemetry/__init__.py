"""Metrics, traces and logs. None holds content, and none can fail or hold up a call.

Every request passes here, so counting is plain arithmetic, and the libraries are imported only by the
modules that talk to Prometheus and to a collector.
"""

from tallygate.telemetry import metrics, spans
from tallygate.telemetry.refusals import refused

__all__ = ["metrics", "refused", "spans"]
