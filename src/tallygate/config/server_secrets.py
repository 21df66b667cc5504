"""Picks the secrets out of a server's settings. To take a harmless value for one mangles honest results."""

import base64
import re
from collections.abc import Iterator, Mapping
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
#: A variable with such a name, or such a value, describes something and unlocks nothing.
_DESCRIBES = re.compile(r"(?i)(.*_)?(id|sha|commit|region|zone|tz|locale|lang|model|version|level|host|name)")
_PLAIN = re.compile(
    r"(~|\.{0,2})/.*"  # a path
    r"|[a-z][a-z0-9+.-]*://.*"  # a URL, whose secret parts are found by their own names and shapes
    r"|([\w.+-]+@)?(localhost|([a-z0-9-]+\.)+[a-z]{2,}|\d+(\.\d+){3})(:\d+)?"  # a host or a mail address
    r"|(?=.{,14}$)[A-Za-z][a-z]*([ _-]([A-Za-z][a-z]*|\d{1,2}))*"  # a few short words
)
MIN_VARIABLE_LENGTH = 8


def with_variables_as_secrets(spec: Server, environ: Mapping[str, str]) -> Server:
    """What the operator keeps in the environment, and not in the file, is secret unless it is plain."""
    settings = "\n".join([spec.url or "", *spec.headers.values(), *spec.args, *spec.env.values()])
    found = {
        value
        for name, value in environ.items()
        if len(value) >= MIN_VARIABLE_LENGTH
        and value in settings
        and not (_DESCRIBES.fullmatch(name) or _PLAIN.fullmatch(value))
    }
    return spec.model_copy(update={"secrets": sorted(found.difference(spec.not_secrets).union(spec.secrets))})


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
    found = (found - _STOCK_WORDS).difference(spec.not_secrets).union(spec.secrets)
    if len(found) > MAX_SECRETS or sum(map(len, found)) > MAX_SECRETS_LENGTH:
        raise TooLarge(
            f"a server's settings hold at most {MAX_SECRETS} secrets, {MAX_SECRETS_LENGTH >> 10} KiB in all"
        )
    return found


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
