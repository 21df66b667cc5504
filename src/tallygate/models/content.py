"""Walks a conversation for what its size does not show: images, files, references and sealed state.

It goes by member names, not by types, so a kind of block that is new is still looked into.
"""

from collections.abc import Callable
from typing import Any

from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.models.request import ANTHROPIC_IMAGE_TOKENS, IMAGE_TOKENS, Request

#: A block with only these members, and text for content, needs no look.
_PLAIN = frozenset(
    {"role", "type", "text", "content", "name", "cache_control", "tool_calls", "refusal", "input"}
)
_NESTED = ("content", "output", "source", "file", "tool")
_OPEN_ENDED = ("file_url", "file_data", "video_url", "audio_url", "video")
UNGUARDED = ("file_id", "audio", "input_audio", "container_id")
_ANSWERS = ("tool_call_id", "tool_use_id", "call_id")
_SEALED = ("encrypted_content", "signature")
_DECLARING = ("tools", "definition", "tool_changes")
_TELLING = frozenset({*_OPEN_ENDED, *UNGUARDED, *_SEALED, *_DECLARING, "image_url", "url", "data"})
_KNOWN = _PLAIN | _TELLING | {*_NESTED, *_ANSWERS, "id"}


def survey(request: Request, blocks: Any, read_tools: Callable[[Request, Json], None]) -> None:
    """`read_tools` gets each block that declares tools in the middle of the conversation."""
    for block in blocks if type(blocks) is list else (blocks,):
        if type(block) is not dict:
            continue
        if _PLAIN.issuperset(block):
            if type(block.get("content", "")) is not str:
                survey(request, block["content"], read_tools)
            continue
        jsonio.refuse_lookalike_keys(block, _KNOWN)
        for name in _ANSWERS:
            if type(block.get(name)) is str:
                request.answers = block[name]
        if not _TELLING.isdisjoint(block):
            _inspect(request, block, read_tools)
        for name in _NESTED:
            if name in block and type(block[name]) is not str:
                survey(request, block[name], read_tools)


def _inspect(request: Request, block: Json, read_tools: Callable[[Request, Json], None]) -> None:
    kind = block.get("type")
    request.unguarded += (name for name in UNGUARDED if block.get(name) or kind == name)
    if kind == "url" or any(block.get(name) for name in _OPEN_ENDED):
        request.open_ended = True
    if image := block.get("image_url"):
        if type(image) is dict:
            jsonio.refuse_lookalike_keys(image, _KNOWN)
        url = image.get("url") if type(image) is dict else image
        _attachment(request, url, IMAGE_TOKENS if str(url)[:11] == "data:image/" else None)
    if kind == "base64":
        is_image = str(block.get("media_type")).startswith("image/")
        _attachment(request, block.get("data"), ANTHROPIC_IMAGE_TOKENS if is_image else None)
    request.sealed = sealed_in(block) or request.sealed
    if "tools" in block:
        read_tools(request, block)
    if "definition" in block:
        read_tools(request, {"tools": [block["definition"]]})
    if "tool_changes" in block:
        survey(request, block["tool_changes"], read_tools)


def sealed_in(block: Json) -> str | None:
    for name in ("data",) if block.get("type") == "redacted_thinking" else _SEALED:
        if type(sealed := block.get(name)) is str and sealed:
            return sealed
    return None


def _attachment(request: Request, data: Any, tokens: int | None) -> None:
    """An inline image is billed by its dimensions. A document, or what a URL leads to, has no such bound."""
    if tokens and type(data) is str:
        request.prompt_tokens += tokens - len(data)
    else:
        request.open_ended = True
