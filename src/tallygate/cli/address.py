"""How a command that acts as a client finds the gateway and its key."""

import os
from typing import Annotated

import typer

from tallygate.core.errors import Refusal
from tallygate.egress.addresses import web_url
from tallygate.store import Home

Url = Annotated[
    str | None,
    typer.Option(
        "--url", envvar="TALLYGATE_URL", help="The gateway. Default: the one served from this home."
    ),
]
OneServer = Annotated[
    str | None, typer.Option("--server", help="Only this server, under its own tool names. Default: all.")
]


def gateway_url(given: str | None) -> str:
    if url := given or _known_url():
        return checked(url)
    hint = "run `tallygate serve` first, or name it in TALLYGATE_URL"
    raise Refusal("the gateway's address is not known", hint=hint)


def checked(url: str) -> str:
    """The hub's own address is taken for the gateway's."""
    try:
        web_url(url)
    except ValueError:
        raise Refusal(
            "the gateway's URL is not a web address", hint="write it like http://HOST:PORT"
        ) from None
    return url.rstrip("/").removesuffix("/mcp")


def key(variable: str = "TALLYGATE_KEY") -> str | None:
    """Never an option, which other users of the machine could read in the list of processes."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise Refusal(f"{variable} has a character that no key has")
    return value or None


def required_key() -> str:
    if value := key():
        return value
    raise Refusal("TALLYGATE_KEY is not set", hint="make a key: tallygate key create TENANT --scope mcp")


def _known_url() -> str | None:
    """A machine that only runs clients gets no home of its own by asking."""
    if not Home.find().path.exists():
        return None
    from tallygate.app.installation import Installation
    from tallygate.store import settings

    installation = Installation()
    with installation.database.connect() as connection:
        return installation.deployment(connection).public_url or settings.get(connection, "url")
