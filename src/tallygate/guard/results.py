"""Scans an MCP result. A clean one is only read as bytes."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from tallygate import scan
from tallygate.config.guard import Channel, Guard
from tallygate.core import jsonio
from tallygate.core.errors import Forbidden, Refusal
from tallygate.core.jsonio import Json
from tallygate.guard.channels import data_checks
from tallygate.guard.screen import Check, Screen

#: Beside MCP's or A2A's member for a type, these hold Base64, in which any shape turns up by chance.
_BINARY = {"mimeType": ("data", "blob"), "mediaType": ("raw",)}
_BASE64 = re.compile(r"[A-Za-z0-9+/=_\r\n-]*")
_maybe_escaped = re.compile(rb"\\[u/]").search
_NEEDLESS_ESCAPE = scan.Sieve([r"[^\\](?:\\\\)*\\[u/]"])


class Guarded(NamedTuple):
    result: Json
    injection: bool
    #: Counts by kind.
    findings: dict[str, int]


def scanned(settings: Guard, channel: Channel, result: Json) -> Guarded:
    if not settings.detectors:
        return Guarded(result, False, {})
    text = plainly_spelled(jsonio.encode(result))
    signs, maybe_secret = scan.signs_and_secrets(text) if settings.injection else (set(), True)
    findings = {f"injection.{kind}": 1 for kind in signs}
    checks = [
        check
        for check in data_checks(channel.results)
        if (maybe_secret or check.finder is not scan.SECRETS) and any(check.finder.find(text))
    ]
    if checks:
        screen = Screen(checks)
        screened = _screened(parsed(text), screen)
        if screen.blocked:
            raise Forbidden("the result holds data that this agent may not get", code="result_blocked")
        findings |= screen.findings
        if screen.findings and any(check.handling == "mask" for check in checks):
            result = screened
    return Guarded(result, bool(signs), findings)


def plainly_spelled(encoded: bytes) -> bytes:
    """The same JSON with no escape that it can do without."""
    if _maybe_escaped(encoded) and _NEEDLESS_ESCAPE.hits(encoded):
        # Servers cut text in the middle of a surrogate pair. Such JSON is scanned as it is spelled.
        with suppress(Refusal):
            return jsonio.encode(parsed(encoded))
    return encoded


def parsed(encoded: bytes) -> Any:
    return jsonio.parse(encoded, "the result", exact=True)


def _screened(value: Any, screen: Screen) -> Any:
    if isinstance(value, str):
        return screen.whole(value)
    if isinstance(value, list):
        return [_screened(item, screen) for item in value]
    if isinstance(value, dict):
        binary = [name for typed, names in _BINARY.items() if typed in value for name in names]
        return {
            screen.whole(k): v
            if k in binary and type(v) is str and _BASE64.fullmatch(v)
            else _screened(v, screen)
            for k, v in value.items()
        }
    if type(value) is int and (text := screen.whole(str(value))) != str(value):
        return text
    return value


def without_secrets(notice: Json) -> Json:
    """For what a server says outside a result, such as its log messages and progress."""
    masked: Json = _screened(notice, Screen([Check(scan.SECRETS, "mask")]))
    return masked


def for_the_log(text: str) -> str:
    return Screen(
        [Check(shapes, "mask") for shapes in (scan.SECRETS, scan.PASSWORDS, scan.PERSONAL_DATA)]
    ).whole(text)
