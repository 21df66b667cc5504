"""Skills over MCP. Each request is a call of a `skills` tool, so it meets the same pipeline."""

import mimetypes
from collections.abc import Sequence
from urllib.parse import quote, unquote

from msgspec import Raw

from tallygate.actions import Action, Pipeline, may_use
from tallygate.actions.action import OUTCOME, parsed
from tallygate.actions.toolbox import Toolbox
from tallygate.core import jsonio, results
from tallygate.core.callers import SYSTEM, Caller
from tallygate.core.errors import Forbidden, quoted
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.doors.mcp.conversation import Conversation
from tallygate.skills.definitions import LIST, READ, SERVER
from tallygate.skills.tree import INSTRUCTIONS
from tallygate.upstreams.mcp import Result, RpcError
from tallygate.upstreams.mcp.protocol import INVALID_PARAMS

EXTENSION = "io.modelcontextprotocol/skills"
SCHEME = "skill://"

_MARKDOWN = "text/markdown"


async def are_offered(toolbox: Toolbox, caller: Caller, server: str | None) -> bool:
    """A tenant's own server may have the name instead."""
    if server not in (None, SERVER) or not may_use(caller, SERVER, LIST):
        return False
    offer = (await toolbox.known(caller)).get(SERVER)
    return offer is not None and offer.server.tenant == SYSTEM


class Skills:
    def __init__(self, admission: Admission, pipeline: Pipeline) -> None:
        self._admission = admission
        self._pipeline = pipeline

    async def are_offered(self, talk: Conversation) -> bool:
        return await are_offered(self._pipeline.toolbox, talk.caller, talk.server)

    async def list(self, talk: Conversation) -> Result:
        talk.envelope.refuse_cursor()
        if not await self.are_offered(talk):
            return {"skills": []}
        return {"skills": [_entry(skill) for skill in (await self._call(talk, LIST, details=True))["skills"]]}

    async def get(self, talk: Conversation) -> Result:
        uri = talk.envelope.text("uri")
        name, _ = _parts(uri)
        if uri == _uri(name, INSTRUCTIONS) and await self.are_offered(talk):
            for skill in (await self._call(talk, LIST, skill=name, details=True))["skills"]:
                return {"skill": _entry(skill)}
        raise RpcError(INVALID_PARAMS, f"there is no skill at {quoted(uri)}", {"uri": uri})

    async def resources(self, talk: Conversation) -> Sequence[Json]:
        """Only each SKILL.md, which leads to the rest. If they are denied, the others are still listed."""
        try:
            found = (await self._call(talk, LIST))["skills"] if await self.are_offered(talk) else []
        except RpcError:
            return []
        return [{**skill, "uri": _uri(skill["name"], INSTRUCTIONS), "mimeType": _MARKDOWN} for skill in found]

    async def read(self, talk: Conversation, uri: str) -> Result:
        name, path = _parts(uri)
        file = await self._call(talk, READ, skill=name, path=path, base64=True)
        body = {"text": file["text"]} if "text" in file else {"blob": file["base64"]}
        kind = _MARKDOWN if path.endswith(".md") else mimetypes.guess_type(path)[0]
        unknown = "text/plain" if "text" in file else "application/octet-stream"
        return {"contents": [{"uri": uri, "mimeType": kind or unknown, **body}]}

    async def _call(self, talk: Conversation, tool: str, **arguments: object) -> Json:
        action = Action(
            caller=await self._admission.join(talk.caller, talk.envelope.meta),
            server=SERVER,
            tool=tool,
            arguments=arguments,
            encoded=Raw(jsonio.encode(arguments)),
            client=talk,
        )
        result = parsed(await self._pipeline.run(action))
        if not result.get("isError") and isinstance(data := result.get("structuredContent"), dict):
            return data
        outcome = result.get("_meta", {}).get(OUTCOME, {})
        missing = any(code.startswith("unknown_skill") for code in outcome.get("reason_codes", ()))
        code = INVALID_PARAMS if missing else Forbidden.status
        raise RpcError(code, " ".join(results.texts(result)), {OUTCOME: outcome})


def _entry(skill: Json) -> Json:
    name = skill["name"]
    files = [
        {"uri": _uri(name, path), "digest": f"sha256:{file['sha256']}", "size": file["size"]}
        for path, file in skill["files"].items()
    ]
    return {"uri": _uri(name, INSTRUCTIONS), "frontmatter": skill["front_matter"], "resources": files}


def _uri(name: str, path: str) -> str:
    """Escapes only what it must, since clients also build these from the links in SKILL.md."""
    return SCHEME + quote(f"{name}/{path}", safe="/!$&'()*+,;=:@")


def _parts(uri: str) -> tuple[str, str]:
    name, _, path = uri.removeprefix(SCHEME).partition("/")
    return name, unquote(path)
