"""What the environment asks of telemetry."""

from collections.abc import Mapping

from tallygate.core.errors import Refusal, quoted

TOKEN_VARIABLE = "TALLYGATE_METRICS_TOKEN"  # noqa: S105
MIN_TOKEN_LENGTH = 24

_PROTOCOL = "http/protobuf"


def scrape_token(environ: Mapping[str, str]) -> str | None:
    token = environ.get(TOKEN_VARIABLE, "").strip()
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise Refusal(
            f"{TOKEN_VARIABLE} needs at least {MIN_TOKEN_LENGTH} characters",
            hint="make one with `openssl rand -hex 32`",
        )
    return token or None


def wants_traces(environ: Mapping[str, str]) -> bool:
    """Only a collector that is named gets spans: there is no default address."""
    endpoint = _otlp(environ, "ENDPOINT")
    exporters = (environ.get("OTEL_TRACES_EXPORTER") or "otlp").lower().replace(",", " ").split()
    return bool(endpoint) and "otlp" in exporters and environ.get("OTEL_SDK_DISABLED", "").lower() != "true"


def obstacle_to_traces(environ: Mapping[str, str]) -> str | None:
    """Platforms set these variables for every program, so they never keep the gateway from serving."""
    if (protocol := _otlp(environ, "PROTOCOL") or _PROTOCOL) != _PROTOCOL:
        return f"the protocol {quoted(protocol)} is not supported (use {_PROTOCOL}, usually on port 4318)"
    if not _otlp(environ, "ENDPOINT").lower().startswith(("http://", "https://")):
        return "the collector's address must begin with http:// or https://"
    return None


def _otlp(environ: Mapping[str, str], name: str) -> str:
    return environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")
