"""Whether a command acts on the local database, or through a gateway's API.

Only a variable of its own turns remote mode on. TALLYGATE_URL and TALLYGATE_KEY are often set for an agent,
in the very shell in which the operator works.
"""

import os
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from tallygate.cli.output import note
from tallygate.core.errors import NotFound, Refusal, quoted

if TYPE_CHECKING:
    from tallygate.cli.api import Api

ADMIN_KEY = "TALLYGATE_ADMIN_KEY"


def is_remote() -> bool:
    return ADMIN_KEY in os.environ


def remote(tenant: str | None = None) -> "Api | None":
    """The API, in remote mode. It refuses every call unless the key is `tenant`'s, if one is named."""
    if not is_remote():
        return None
    # The HTTP client takes longer to import than most local commands take to run.
    from tallygate.cli.api import Api

    return Api.from_environment(tenant)


def route(*segments: object) -> str:
    """No segment, whatever the user typed, leads to another route."""
    if unusable := [segment for segment in segments if segment in ("", ".", "..")]:
        raise NotFound(f"nothing is named {quoted(unusable[0])}")
    return "".join(f"/{quote(str(segment), safe='')}" for segment in segments)


def require_local(what: str, reason: str = "needs the gateway's own database") -> None:
    if is_remote():
        raise Refusal(
            f"{what} {reason}, so it does not work remotely",
            code="local_only",
            hint=f"run it on the gateway's machine, with {ADMIN_KEY} unset",
        )


def warn_if_meant_for_elsewhere() -> None:
    url = os.environ.get("TALLYGATE_URL", "")
    if not (is_remote() or is_this_machine(url)):
        note(f"note: this acts on the local database. For the gateway at TALLYGATE_URL, set {ADMIN_KEY}.")


def is_this_machine(url: str) -> bool:
    try:
        host = urlsplit(url).hostname
        return host in (None, "localhost") or ip_address(str(host)).is_loopback
    except ValueError:
        return False
