"""One run's browser."""

import asyncio
import glob
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tallygate import sandbox
from tallygate.browser import SERVER
from tallygate.browser import page as pages
from tallygate.config.browser import Browser
from tallygate.config.sandbox import Outputs
from tallygate.config.servers import Server
from tallygate.core import results
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.egress import PUBLIC, Egress
from tallygate.sandbox import outputs
from tallygate.upstreams import Target
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import Request
from tallygate.upstreams.mcp.process import Confined
from tallygate.upstreams.mcp.protocol import member
from tallygate.upstreams.mcp.session import Session

log = logging.getLogger("tallygate")

CALL_SECONDS = 90
MAX_PENDING_DOWNLOADS = 100

_DOWNLOADED, _SAVED_AS = "- Downloaded file ", f' to "{sandbox.WORKSPACE}/'
_MODAL = "### Modal state\n"

#: Is given the folder for uploads.
Start = Callable[[Path], Awaitable[sandbox.Process]]


class Reply(NamedTuple):
    text: str
    images: list[Json]
    failed: bool


class Window:
    """Hold `turn` for everything but reading its attributes."""

    def __init__(self, caller: Caller, rules: Browser, start: Start, egress: Egress, broker: Broker) -> None:
        self.id = new_id("win")
        self.caller = caller
        self.rules = rules
        self.page = pages.Page()
        #: The id of its latest screenshot.
        self.screenshot: str | None = None
        self.turn = asyncio.Lock()
        self.used_at = time.monotonic()
        self._start = start
        self._held = AsyncExitStack()
        self._downloads: set[str] = set()
        self._started = False
        target = Target(caller.tenant, SERVER, Server(command=SERVER), PUBLIC)
        self._session = Session(target, caller, egress, broker, self._launch, lambda *_: None)

    @property
    def usable(self) -> bool:
        return self._session.usable

    async def open(self) -> None:
        if self._started:
            return
        self._started = True
        try:
            await self._session.open(stateless=False)
        except BaseException as error:
            await self.close()
            if not isinstance(error, Refusal):
                raise
            # The cause may name this machine's paths.
            log.warning("the browser of %s did not start: %s", self.caller.tenant, error)
            hint = "`tallygate doctor` and the gateway's log tell the operator why"
            raise Refusal("the browser did not start", code="browser_unavailable", hint=hint) from None

    async def call(self, tool: str, arguments: Json) -> Reply:
        request = Request("tools/call", {"name": tool, "arguments": arguments})
        result = await self._session.request(request, await self._session.lease(), CALL_SECONDS)
        content = member(result, "content") or []
        text = "\n".join(results.texts({"content": content}))
        for line in text.split("\n"):
            if line.startswith(_DOWNLOADED) and len(self._downloads) < MAX_PENDING_DOWNLOADS:
                self._downloads.add(line.rpartition(_SAVED_AS)[2].removesuffix('"'))
        images = [part for part in content if part.get("type") == "image"]
        return Reply(text, images, member(result, "isError") is True)

    async def look(self) -> str:
        """Brings `page` up to date, and gives its snapshot."""
        reply = await self.call("browser_snapshot", {})
        modal = reply.text.partition(_MODAL)[2] if reply.failed else ""
        if modal.startswith("- [File chooser]") and not self.rules.uploads:
            await self.call("browser_file_upload", {})
            reply, modal = await self.call("browser_snapshot", {}), ""
        if reply.failed:
            self.page = replace(self.page, elements={}, modal=modal)
        else:
            # A page chooses its own size, and a long one would hold up every other request.
            self.page = await asyncio.to_thread(pages.read, reply.text)
        return _MODAL + modal if modal else reply.text

    async def upload(self, files: dict[str, str]) -> Reply:
        """The files stay, since a page reads them only when its form is sent."""
        paths = await asyncio.to_thread(self._write, files)
        return await self.call("browser_file_upload", {"paths": paths} if paths else {})

    async def downloads(
        self, rules: Outputs, clamd: str | None
    ) -> tuple[list[sandbox.File], list[sandbox.Withheld]]:
        await self.look()
        patterns, self._downloads = [*map(glob.escape, self._downloads)], set()
        return await outputs.collect(self._process.cell.workspace, patterns, rules, clamd)

    async def close(self) -> None:
        try:
            await self._session.close()
        finally:
            await self._held.aclose()

    async def _launch(self, _: Target) -> Confined:
        private = self._held.enter_context(TemporaryDirectory(prefix="tallygate-"))
        self._uploads = _shared_folder(Path(private, "uploads"))
        self._process = await self._start(self._uploads)
        return Confined(self._process)

    def _write(self, files: dict[str, str]) -> list[str]:
        folder = _shared_folder(self._uploads / new_id("up"))
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
            (folder / name).chmod(0o644)
        return [str(folder / name) for name in files]


def _shared_folder(path: Path) -> Path:
    """The sandbox may run as another user, and the private folder above keeps everyone else out."""
    path.mkdir()
    path.chmod(0o755)
    return path.resolve()
