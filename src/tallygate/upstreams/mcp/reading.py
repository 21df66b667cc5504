"""Reads a server's lists, all pages of them."""

from collections.abc import Awaitable, Callable

from tallygate.core import jsonio
from tallygate.core.definitions import Definitions
from tallygate.core.errors import UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp.protocol import METHOD_NOT_FOUND, Result, RpcError, member
from tallygate.upstreams.mcp.requests import Request
from tallygate.upstreams.mcp.session import DISCOVER, Session

MAX_PAGES = 1000
MAX_LIST_BYTES = 32 * 2**20
#: Of tools, and of prompts. However small, each is scanned, gets a draft, and is audited when it drifts.
MAX_DEFINITIONS = 10_000


async def read(session: Session) -> tuple[Json, Definitions]:
    """The server's capabilities and its definitions."""

    async def send(request: Request) -> Result:
        return await session.request(request, await session.lease(), session.patience)

    async def listing(kind: str) -> list[Json]:
        try:
            listed = await walk(f"{kind}/list", kind, send)
        except RpcError as error:
            if error.code == METHOD_NOT_FOUND or kind not in capabilities:
                return []
            raise
        if len(listed) > MAX_DEFINITIONS:
            raise UpstreamFailed(f"the server lists over {MAX_DEFINITIONS:,} {kind}", code="reply_too_large")
        return listed

    greeting = await send(DISCOVER) if session.stateless else session.greeting
    declared, instructions = member(greeting, "capabilities"), member(greeting, "instructions")
    capabilities = declared if isinstance(declared, dict) else {}
    return capabilities, Definitions(
        await listing("tools"),
        await listing("prompts") if "prompts" in capabilities else [],
        instructions if isinstance(instructions, str) else None,
    )


async def walk(method: str, kind: str, send: Callable[[Request], Awaitable[Result]]) -> list[Json]:
    """Ends at a cursor or a page that it has seen before, since what follows has been seen too."""
    items: list[Json] = []
    cursors: set[str] = set()
    pages: set[bytes] = set()
    params: Json = {}
    size = 0
    for _ in range(MAX_PAGES):
        result = await send(Request(method, params))
        encoded = jsonio.encode(result.get(kind))
        page, cursor = member(result, kind), member(result, "nextCursor")
        if not (isinstance(page, list) and all(isinstance(item, dict) for item in page)):
            raise UpstreamFailed(f"the server's list of {kind} is not a list of objects", code="bad_reply")
        if page and encoded in pages:
            return items
        items += page
        if (size := size + len(encoded)) > MAX_LIST_BYTES:
            break
        if not isinstance(cursor, str) or cursor in cursors:
            return items
        cursors.add(cursor)
        pages.add(encoded)
        params = {"cursor": cursor}
    limit = f"{MAX_PAGES} pages or {MAX_LIST_BYTES >> 20} MiB"
    raise UpstreamFailed(f"the server's list of {kind} is over {limit}", code="reply_too_large")


def changing_lists(capabilities: Json) -> Json:
    """The filter for `subscriptions/listen` that covers each list whose changes the server announces."""
    return {
        f"{kind}ListChanged": True
        for kind in ("tools", "prompts", "resources")
        if isinstance(capability := capabilities.get(kind), dict) and capability.get("listChanged")
    }
