"""An S3 bucket with object lock. A lock protects one version of an object, so every version is read."""

import asyncio
import hashlib
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from tallygate.config import checkpoints as settings
from tallygate.core import clock
from tallygate.core.errors import UpstreamFailed, quoted
from tallygate.egress import ANYWHERE, Egress
from tallygate.upstreams.providers import Misconfigured
from tallygate.upstreams.providers.aws import Signer

TIMEOUT_SECONDS = 20
MAX_ANSWER_BYTES = 8 * 2**20

_AT_ONCE = 16


class Bucket:
    name = "s3"

    def __init__(self, egress: Egress, bucket: settings.Bucket) -> None:
        self._egress = egress
        self._bucket = bucket
        self._url = (
            f"{(bucket.endpoint or f'https://s3.{bucket.region}.amazonaws.com').rstrip('/')}/{bucket.bucket}"
        )
        self._signer = Signer(self.name, bucket.aws, "s3", bucket.region)
        self.address = f"{self._url}/{bucket.prefix}"

    async def put(self, path: str, content: bytes) -> None:
        """A bucket without object lock refuses these headers."""
        headers = {
            "content-md5": b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode(),
            "content-type": "application/json",
            "x-amz-object-lock-mode": self._bucket.lock.upper(),
            "x-amz-object-lock-retain-until-date": clock.iso(
                clock.now() + self._bucket.lock_days * clock.DAY
            ),
        }
        await self._send("PUT", f"{self.address}/{path}", {}, headers, content)

    async def read(self, tenant: str | None) -> dict[str, bytes]:
        versions, found = await self._versions(f"{self._bucket.prefix}/{f'{tenant}/' if tenant else ''}"), {}

        async def get(key: str, version: str) -> None:
            found[f"{key} (version {version})"] = await self._send(
                "GET", f"{self._url}/{quote(key)}", {"versionId": version}
            )

        for start in range(0, len(versions), _AT_ONCE):
            await asyncio.gather(*(get(*one) for one in versions[start : start + _AT_ONCE]))
        return found

    async def _versions(self, prefix: str) -> list[tuple[str, str]]:
        query, found = {"versions": "", "prefix": prefix}, []
        while True:
            page = _parsed(await self._send("GET", self._url, query))
            found += [(_text(one, "Key"), _text(one, "VersionId")) for one in page.iterfind("{*}Version")]
            if _text(page, "IsTruncated") != "true":
                return found
            query |= {
                "key-marker": _text(page, "NextKeyMarker"),
                "version-id-marker": _text(page, "NextVersionIdMarker"),
            }

    async def _send(
        self,
        method: str,
        url: str,
        query: Mapping[str, str],
        headers: Mapping[str, str] = {},
        body: bytes | None = None,
    ) -> bytes:
        try:
            headers = await self._signer.signed(method, url, headers, body, query)
        except Misconfigured:
            raise UpstreamFailed("no AWS credentials were found for the bucket") from None
        url += f"?{urlencode(query, quote_via=quote)}" if query else ""
        with await self._egress.request(
            method, url, reach=ANYWHERE, headers=headers, body=body, timeout=TIMEOUT_SECONDS
        ) as reply:
            content = await reply.read(MAX_ANSWER_BYTES)
        if reply.status == 200:
            return content
        cause = ""
        with suppress(UpstreamFailed):
            cause = f": {quoted(_text(_parsed(content), 'Message'), 200)}"
        raise UpstreamFailed(f"the bucket answered {reply.status}{cause}")


def _parsed(content: bytes) -> ElementTree.Element:
    try:
        # Expat fetches no entities, and bounds their expansion.
        return ElementTree.fromstring(content)  # noqa: S314
    except ElementTree.ParseError:
        raise UpstreamFailed("the bucket's answer is not XML") from None


def _text(element: ElementTree.Element, name: str) -> str:
    return element.findtext(f"{{*}}{name}", "")
