"""An identity provider's signing keys, fetched at a bounded rate."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

import jwt

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, Unavailable, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Egress, Reach

log = logging.getLogger("tallygate")

#: A key that the provider withdraws is trusted for at most this long, while the provider answers.
FRESH_SECONDS = 300
#: While it does not answer, the keys last seen are trusted for this long.
STALE_SECONDS = 3600
#: Anyone can send a token that names an unknown key, so such tokens cause one fetch in this time.
REFETCH_SECONDS = 3
FETCH_SECONDS = 5
MAX_DOCUMENT_BYTES = 2**20


class Source(NamedTuple):
    issuer: str
    jwks_url: str | None
    #: For an address on another host, which the provider named and the operator did not.
    reach: Reach


class Discovery(NamedTuple):
    source: Source
    document: Json

    def endpoint(self, name: str) -> tuple[str, Reach]:
        """An address, and how far a request to it may reach."""
        url = self.document.get(name)
        if not isinstance(url, str):
            raise UpstreamFailed(f"the identity provider's discovery document has no {name}")
        if urlsplit(url)[:2] == urlsplit(self.source.issuer)[:2]:
            return url, ANYWHERE
        if urlsplit(url).scheme != "https":
            raise UpstreamFailed(f"the identity provider's {name} is on another host, without HTTPS")
        return url, self.source.reach


class KeySet:
    def __init__(self, egress: Egress, source: Source) -> None:
        self._egress = egress
        self._source = source
        self._keys: list[Json] = []
        self._fetched_at = self._tried_at = -math.inf
        self._failing = False
        self._fetching: asyncio.Task[None] | None = None

    @property
    def fresh_until(self) -> float:
        return self._fetched_at + FRESH_SECONDS

    async def find(self, key_id: object, algorithm: str) -> jwt.PyJWK | None:
        usable = self._match(key_id, algorithm) and self._age() < STALE_SECONDS
        if not usable or self._age() >= FRESH_SECONDS:
            if self._fetching is None and time.monotonic() - self._tried_at >= REFETCH_SECONDS:
                self._fetching = asyncio.create_task(self._refresh())
            # Nobody waits for a provider that is known to be down while there is a key to go on with.
            if self._fetching and not (usable and self._failing):
                await asyncio.shield(self._fetching)
        if self._age() >= STALE_SECONDS:
            raise Unavailable("the identity provider's keys cannot be fetched", code="provider_unavailable")
        return self._match(key_id, algorithm)

    def _age(self) -> float:
        return time.monotonic() - self._fetched_at

    def _match(self, key_id: object, algorithm: str) -> jwt.PyJWK | None:
        for key in self._keys:
            named = key_id is None or key.get("kid") == key_id
            if named and key.get("use", "sig") == "sig" and key.get("alg", algorithm) == algorithm:
                with suppress(jwt.PyJWTError, ValueError, TypeError):
                    return jwt.PyJWK(key, algorithm)
        return None

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                self._keys = await self._fetch()
            self._fetched_at, self._failing = time.monotonic(), False
        except (Refusal, TimeoutError, ValueError) as error:
            self._failing = True
            log.warning(
                "the keys of %s cannot be fetched: %s", self._source.issuer, str(error) or "timed out"
            )
        finally:
            self._tried_at, self._fetching = time.monotonic(), None

    async def _fetch(self) -> list[Json]:
        egress, source = self._egress, self._source
        if source.jwks_url:
            url, reach = source.jwks_url, ANYWHERE
        else:
            url, reach = (await discover(egress, source)).endpoint("jwks_uri")
        keys = (await _document(egress, url, reach)).get("keys")
        if not isinstance(keys, list):
            raise UpstreamFailed("its key set has no list of keys")
        return [key for key in keys if isinstance(key, dict)]


async def discover(egress: Egress, source: Source) -> Discovery:
    issuer = source.issuer
    found = await _document(egress, f"{issuer.rstrip('/')}/.well-known/openid-configuration", ANYWHERE)
    if found.get("issuer") != issuer:
        raise UpstreamFailed("its discovery document names another issuer")
    return Discovery(source, found)


async def _document(egress: Egress, url: str, reach: Reach) -> Json:
    headers = {"accept": "application/json"}
    with await egress.request("GET", url, reach=reach, headers=headers, timeout=None) as reply:
        if reply.status != 200:
            raise UpstreamFailed(f"it answered with status {reply.status}")
        return jsonio.parse_object(await reply.read(MAX_DOCUMENT_BYTES), "its answer")
