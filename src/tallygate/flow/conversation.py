"""Reads the messages of all three model APIs as parts, each with one author.

The request has not been validated, so nothing here assumes a type. A block of an unknown kind is untrusted.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from tallygate.core import jsonio
from tallygate.core.jsonio import Json


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    MODEL = "model"
    CALL = "call"
    RESULT = "result"
    #: An image, a file, or what a provider's own tool found.
    ATTACHMENT = "attachment"


class Part(NamedTuple):
    role: Role
    #: For a call, its arguments.
    text: str = ""
    call_id: str = ""
    tool: str = ""
    failed: bool = False


_ROLES = {"system": Role.SYSTEM, "developer": Role.SYSTEM, "user": Role.USER, "assistant": Role.MODEL}
_TEXT = ("text", "input_text", "output_text")
_CALLS = ("tool_use", "function_call", "custom_tool_call")
_SILENT = ("thinking", "redacted_thinking", "reasoning", "refusal", "additional_tools", "server_tool_use")
_PROVIDER_READS = ("web_search", "web_fetch", "file_search", "mcp")


def messages(dialect: str, body: Json) -> list[Any]:
    if dialect == "embeddings":
        return []
    found = body.get("input" if dialect == "responses" else "messages")
    return [{"role": "user", "content": found}] if isinstance(found, str) else _listed(found)


def system_prompt(body: Json) -> str:
    return _text(body.get("system") or body.get("instructions"))


def provider_reads(body: Json) -> bool:
    """Whether the provider may show the model outside text in the middle of its reply."""
    kinds = (str(tool.get("type")) for tool in _listed(body.get("tools")) if isinstance(tool, dict))
    return "web_search_options" in body or any(kind.startswith(_PROVIDER_READS) for kind in kinds)


def parts(message: Any) -> list[Part]:
    if not isinstance(message, dict):
        return []
    role, content = str(message.get("role")), message.get("content")
    if role in ("tool", "function"):
        return [Part(Role.RESULT, _text(content), str(message.get("tool_call_id")))]
    if role not in _ROLES or message.get("type") in _SILENT:
        return list(_block(message, Role.ATTACHMENT))
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else _listed(content)
    found = [part for block in blocks if isinstance(block, dict) for part in _block(block, _ROLES[role])]
    for call in _listed(message.get("tool_calls")):
        if isinstance(call, dict) and isinstance(inner := call.get("function") or call.get("custom"), dict):
            found.append(_call({**inner, "id": call.get("id")}))
    return found


def _block(block: Json, role: Role) -> Iterator[Part]:
    kind = str(block.get("type"))
    if kind in _TEXT:
        yield Part(role, _text(block.get("text")))
    elif kind in _CALLS:
        yield _call(block)
    elif kind == "tool_result" or kind.endswith("_call_output"):
        text = _text(block.get("content") or block.get("output"))
        call_id = str(block.get("tool_use_id") or block.get("call_id"))
        yield Part(Role.RESULT, text, call_id, failed=bool(block.get("is_error")))
    elif kind not in _SILENT:
        yield Part(Role.ATTACHMENT)


def _call(block: Json) -> Part:
    given = block.get("arguments", block.get("input"))
    text = given if isinstance(given, str) else jsonio.encode(given).decode()
    return Part(Role.CALL, text, str(block.get("call_id") or block.get("id")), str(block.get("name")))


def _text(content: Any) -> str:
    """A block that is not text leaves a mark, so that its result is never taken for an empty or known one."""
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return text if isinstance(text := content.get("text"), str) else "[attachment]"
    return "" if content is None else str(content)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
