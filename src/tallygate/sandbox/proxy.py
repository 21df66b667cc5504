"""A sandbox's way out. It sees a plain request whole, and of a tunnel only the host and the size."""

import asyncio
from collections.abc import Container, Mapping
from dataclasses import dataclass
from http import HTTPStatus

from tallygate.config.sandbox import Profile
from tallygate.core import wildcards
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.egress import Egress, Reach, Reply
from tallygate.sandbox.domains import Domains
from tallygate.sandbox.job import MB
from tallygate.sandbox.ports import splice
from tallygate.sandbox.requests import Request
from tallygate.sandbox.witness import Witness

SILENCE_SECONDS = 300

_PHRASES = {status.value: status.phrase for status in HTTPStatus}

#: These describe one connection, or the bytes as they were on it. The URL alone names the host.
_NOT_PASSED = frozenset(
    (
        *("connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "upgrade", "expect"),
        *("host", "transfer-encoding", "content-length", "accept-encoding"),
    )
)


@dataclass(frozen=True)
class Proxy:
    domains: Domains
    profile: Profile
    witness: Witness
    egress: Egress

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request, host, answered = Request(), "", False
        reach = Reach(networks=tuple(self.profile.allow_networks))
        try:
            await request.read(reader)
            host, port = request.url.raw_host or "", request.url.port or 0
            # A look-up is a message too, so it comes after both of these.
            await self.witness.admit(host, self.domains.rule_for(host, port))
            if request.method == "CONNECT":
                far = await self.egress.connect(host, port, reach=reach)
                answered = True
                writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                far[1].write(request.body)
                await splice((reader, writer), far, self._check_size)
                return
            with await self._send(request, reach) as reply:
                self._check(request, reply)
                answered = True
                await self._relay(request, reply, writer)
        except Refusal as refusal:
            await self.witness.refused(host, refusal)
            if not answered:
                body = f"{refusal.message}\n".encode()
                headers = {"content-type": "text/plain; charset=utf-8", "content-length": str(len(body))}
                writer.write(_head(refusal.status, headers | {"x-tallygate-code": refusal.code}) + body)

    async def _send(self, request: Request, reach: Reach) -> Reply:
        headers = {name: value for name, value in request.headers.items() if name not in _NOT_PASSED}
        return await self.egress.request(
            request.method,
            str(request.url),
            reach=reach,
            headers=headers,
            body=bytes(request.body) or None,
            timeout=SILENCE_SECONDS,
        )

    def _check(self, request: Request, reply: Reply) -> None:
        length = reply.headers.get("content-length", "")
        if _has_body(request, reply) and length != "0":
            self._check_size(int(length or 0))
            kind = reply.headers.get("content-type", "application/octet-stream").partition(";")[0]
            if wildcards.best_match(self.profile.download_types, kind.strip().lower()) is None:
                raise Forbidden(f"the sandbox may not download {quoted(kind)}", code="download_type")

    def _check_size(self, size: int) -> None:
        if size > self.profile.download_mb * MB:
            raise Forbidden(f"the download is over {self.profile.download_mb} MiB", code="download_too_large")

    async def _relay(self, request: Request, reply: Reply, writer: asyncio.StreamWriter) -> None:
        """Unpacked, so that its real size counts, and in chunks, so that a cut shows."""
        if not _has_body(request, reply):
            return writer.write(_head(reply.status, reply.headers, {"connection"}))
        dropped = _NOT_PASSED | {"content-encoding"}
        writer.write(_head(reply.status, reply.headers, dropped, "transfer-encoding: chunked"))
        size = 0
        while chunk := await reply.chunk():
            self._check_size(size := size + len(chunk))
            writer.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            await writer.drain()
        return writer.write(b"0\r\n\r\n")


def _has_body(request: Request, reply: Reply) -> bool:
    return request.method != "HEAD" and reply.status not in (204, 304)


def _head(status: int, headers: Mapping[str, str], dropped: Container[str] = (), *more: str) -> bytes:
    kept = (f"{name}: {value}" for name, value in headers.items() if name.lower() not in dropped)
    lines = (f"HTTP/1.1 {status} {_PHRASES.get(status, '')}", *kept, *more, "connection: close", "", "")
    return "\r\n".join(lines).encode(errors="surrogateescape")
