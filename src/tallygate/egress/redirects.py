"""Decides where a redirect may take a request, and what goes with it."""

from collections.abc import Mapping
from typing import NamedTuple

from yarl import URL

from tallygate.core.errors import UpstreamFailed
from tallygate.egress.addresses import Reach, web_url

MAX_REDIRECTS = 5
STATUSES = frozenset({301, 302, 303, 307, 308})

_REPEAT_AS_IS = (307, 308)
#: Any other header may be a credential, under whatever name.
_FOR_ANY_ORIGIN = frozenset({"accept", "accept-language", "user-agent"})


class Hop(NamedTuple):
    url: URL
    reach: Reach
    headers: Mapping[str, str]


def next_hop(hop: Hop, status: int, location: str, *, roaming: bool) -> Hop | None:
    """None if it is not followed. Only a `roaming` request, which has no body, leaves its origin."""
    try:
        url = web_url(str(hop.url.join(URL(location))))
    except ValueError:
        raise UpstreamFailed("the upstream redirected to no web address", code="bad_redirect") from None
    if (url.scheme, url.raw_host, url.port) == (hop.url.scheme, hop.url.raw_host, hop.url.port):
        return hop._replace(url=url) if roaming or status in _REPEAT_AS_IS else None
    reach = Reach(networks=hop.reach.networks)
    reach.check_url(str(url))
    if not roaming:
        return None
    if (hop.url.scheme, url.scheme) == ("https", "http"):
        raise UpstreamFailed("the upstream redirected from https to http", code="bad_redirect")
    return Hop(url, reach, {name: v for name, v in hop.headers.items() if name.lower() in _FOR_ANY_ORIGIN})


def out_of_reach(reach: Reach) -> UpstreamFailed:
    """The upstream's fault, unlike a first address that is out of reach."""
    return UpstreamFailed(
        "the upstream redirected to an address that is not public",
        code="egress_denied",
        hint="if that address is the right one, write it as the url in the config file"
        if reach.anywhere
        else "the operator can allow it with the tenant's allow_networks setting",
    )
