"""Picks the secrets out of a server's settings. To take a harmless value for one mangles honest results."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from tallygate.config.servers import Server
from tallygate.core import secrecy
from tallygate.core.errors import TooLarge

#: Every result is searched for each of them.
MAX_SECRETS = 64
MAX_SECRETS_LENGTH = 64 * 2**10

#: Placeholders that protect nothing, and that honest results are full of.
_STOCK_WORDS = frozenset({"password", "postgres", "secret", "default", "enabled", "disabled", "required"})
#: These may look random, and a server is meant to repeat them.
_NAMES_AN_ID = re.compile(r"(?i)(.*[_-])?(id|sha|commit)")
_PATH = re.compile(r"(~|\.{0,2})/.*")
_IN_COOKIE = re.compile(r"=\"?([^;\"]{12,})")


def secrets_of(spec: Server) -> set[str]:
    found: set[str] = set()

    def note(_name: str, secret: str) -> str:
        found.update((secret, unquote(secret)))
        return ""

    for name, value in (*spec.headers.items(), *spec.env.items()):
        if secrecy.is_secret_name(name) or not (_NAMES_AN_ID.fullmatch(name) or _PATH.fullmatch(value)):
            secrecy.in_value(name, value, note)
            found.update(_parts(name, value))
    secrecy.in_arguments(("" if _PATH.fullmatch(argument) else argument for argument in spec.args), note)
    secrecy.in_text(spec.url or "", note)
    if spec.auth and spec.auth.client_secret:
        found.add(spec.auth.client_secret)
    if len(found) > MAX_SECRETS or sum(map(len, found)) > MAX_SECRETS_LENGTH:
        raise TooLarge(
            f"a server's settings hold at most {MAX_SECRETS} secrets, {MAX_SECRETS_LENGTH >> 10} KiB in all"
        )
    return found - _STOCK_WORDS


def _parts(name: str, value: str) -> Iterator[str]:
    """What a server may echo after it has taken a header apart."""
    scheme, _, rest = value.partition(" ")
    if name.lower() == "cookie":
        yield from _IN_COOKIE.findall(value)
    elif name.lower().endswith("authorization"):
        yield rest.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(rest).decode().partition(":")
            yield password or user
