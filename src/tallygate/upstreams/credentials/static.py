"""Picks the secrets out of a server's settings. To take a harmless value for one mangles honest results."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from urllib.parse import unquote

from tallygate.config.servers import Server

_SECRET_WORD = re.compile(
    r"token(?!s|iz)|secret|passw|passphrase|credential|cookie|signature|authoriz|bearer"
    r"|(key|auth|pwd|session)s?(?![a-z])|(?<![a-z])(pat|pass|sig|jwt|pin)(?![a-z])"
)
#: `TOKEN_FILE` and `AUTH_MODE` say something about a secret, and `PROJECT_ID` only looks like one.
_PLAIN_NAME = re.compile(
    r"(?<![a-z])(file|path|dir|url|uri|endpoint|host|mode|type|method|header|name|region|version|scopes?"
    r"|timeout|ttl|enabled|sha|commit|(?<!key.)(?<!session.)id)$"
)
_STOCK_WORDS = frozenset({"password", "postgres", "secret", "default", "enabled", "disabled", "required"})
_PATH = re.compile(r"(~|\.{0,2})/[\w./ -]*\.\w+|(~|\.{1,2})/.*|(/[a-z_.-]+)+/?")
_TOKEN = re.compile(r"\w[\w+/=.~-]{15,}")
_RANDOM_RUN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{12,}")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|apikey|api-key|key|bot|dpop) +(\S+)")
_URL = re.compile(r"://(?:([^/@:\s]*)(?::([^/\s]*))?@)?[^/?#\s]*([^?#\s]*)")
#: `name=value` in a query, flag, cookie or connection string, and `name: value` in a header or JSON.
_PAIR = re.compile(r"""(?<![\w-])([\w-]++)["']?(?:=|:(?!//)) *["']?((?:[A-Za-z]+ )?[^\s"'&;,]+)""")
_MAX_NESTING = 3


def secrets_of(spec: Server) -> set[str]:
    named = [*spec.headers.items(), *spec.env.items(), ("url", spec.url or "")]
    for before, argument in pairwise(["", *spec.args]):
        is_its_value = re.fullmatch(r"-[\w-]+", before) and not argument.startswith("--")
        named.append((before if is_its_value else "", argument))
    if spec.auth and spec.auth.client_secret:
        named.append(("client_secret", spec.auth.client_secret))
    found = {secret for name, value in named for secret in _secrets(name, value.strip(), _MAX_NESTING)}
    return {spelling for secret in found for spelling in (secret, unquote(secret))} - _STOCK_WORDS


def _secrets(name: str, value: str, depth: int) -> Iterator[str]:
    name = name.lower()
    if with_scheme := _SCHEME.fullmatch(value):
        yield with_scheme[2]
        if with_scheme[1].lower() == "basic":
            yield from _basic(with_scheme[2])
    elif _PLAIN_NAME.search(name) or _PATH.fullmatch(value):
        pass
    elif _SECRET_WORD.search(name):
        yield value
        yield from (part for part in re.split(r"[\s;,=\"]+", value) if _TOKEN.fullmatch(part))
    elif _looks_random(value):
        yield value
    for user, password, path in _URL.findall(value):
        yield password
        yield from filter(_looks_random, [user, *path.split("/")])
    if depth:
        for inner_name, inner in _PAIR.findall(value):
            yield from _secrets(inner_name, inner, depth - 1)


def _basic(encoded: str) -> Iterator[str]:
    with suppress(ValueError):
        user, _, password = base64.b64decode(encoded).decode().partition(":")
        yield password or user


def _looks_random(value: str) -> bool:
    return bool(_TOKEN.fullmatch(value) and _RANDOM_RUN.search(value))
