"""The log's two formats. A line has only the fields that are named here."""

import logging
import time
from contextvars import ContextVar
from enum import StrEnum

import msgspec

from tallygate.core import clock
from tallygate.core.jsonio import Json
from tallygate.telemetry import spans

#: Of a record's `extra`, all else is dropped.
FIELDS = ("method", "route", "status", "duration_ms", "tenant", "reason")

#: About the request in progress. It is emptied at the end, since a task that it started may live on.
request: ContextVar[dict[str, str] | None] = ContextVar("request", default=None)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": clock.iso(int(record.created * clock.SECOND)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _encodable(record.getMessage()),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = _encodable(self.formatException(record.exc_info))
        return msgspec.json.encode(line).decode()


class Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        return f"{self.formatTime(record)} {record.levelname} {record.message}{fields}"


class Seldom(logging.Filter):
    """Lets through one record in any `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._quiet_until = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        now = time.monotonic()
        if now < self._quiet_until:
            return False
        self._quiet_until = now + self._seconds
        return True


def configuration(form: Format) -> Json:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"own": {"()": JsonLines if form is Format.JSON else Text}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "own"}},
        "root": {"level": "WARNING", "handlers": ["stderr"]},
        "loggers": {"tallygate": {"level": "INFO"}},
    }


def _fields(record: logging.LogRecord) -> Json:
    about, extra = request.get() or {}, vars(record)
    fields = {"request_id": about.get("id"), "trace_id": spans.current.get().trace_id}
    fields |= {name: extra.get(name, about.get(name)) for name in FIELDS}
    return {name: value for name, value in fields.items() if value is not None}


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
