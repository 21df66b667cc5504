"""Turns a message's content into blocks."""

from base64 import b64decode
from collections.abc import Callable, Mapping

from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.translation.fields import (
    Untranslatable,
    chosen,
    each,
    inner,
    only,
    optional,
    present,
    required,
)

Readers = Mapping[str, Callable[[Json, str], Json]]

CACHED: Json = {"type": "ephemeral"}

_IMAGE_TYPES = {f"image/{kind}": f"image/{kind}" for kind in ("jpeg", "png", "gif", "webp")}
_IMAGE_TYPES["image/jpg"] = "image/jpeg"
_PDF = "application/pdf"
#: "%PDF-" in base64.
_PDF_START = "JVBERi"
#: A model that speaks Messages always looks at an image in detail.
_DETAIL = {"detail": ("auto", "high")}
#: OpenAI's lifetime is a minimum.
_LIFETIMES = {"30m": CACHED | {"ttl": "1h"}}


def blocks(message: Json, at: str, readers: Readers) -> list[Json]:
    """Blank text gives no block, since Messages rejects it."""
    content = message.get("content")
    if type(content) is str:
        return text_blocks(content)
    if content is not None and type(content) is not list:
        raise Refusal(f"'{at}content' must be text or a list")
    found = []
    for part, where in each(message, at, "content"):
        read = chosen(part, where, "type", readers)
        only(part, where, {"type", part["type"], "cache_control", "prompt_cache_breakpoint"})
        block = read(part, where)
        if block["type"] != "text" or block["text"].strip():
            found.append(block | cache_mark(part, where))
    return found


def text_blocks(text: str | None) -> list[Json]:
    return [{"type": "text", "text": text}] if text and not text.isspace() else []


def cache_mark(holder: Json, at: str) -> Json:
    """In OpenAI's spelling, or in Anthropic's, which clients of other gateways use."""
    if holder.get("prompt_cache_breakpoint") is None:
        return present(cache_control=optional(holder, at, "cache_control", dict))
    mark, at = inner(holder, at, "prompt_cache_breakpoint", {"mode", "ttl"})
    return {"cache_control": chosen(mark, at, "ttl", _LIFETIMES) if mark.get("ttl") else CACHED}


def _text(part: Json, at: str) -> Json:
    return {"type": "text", "text": required(part, at, part["type"], str)}


def _image(part: Json, at: str) -> Json:
    if type(part.get("image_url")) is str:
        url, path = part["image_url"], f"{at}image_url"
    else:
        image, at = required(part, at, "image_url", dict), f"{at}image_url."
        only(image, at, {"url"}, _DETAIL)
        url, path = required(image, at, "url", str), f"{at}url"
    if url[:8].lower().startswith(("https://", "http://")):
        return {"type": "image", "source": {"type": "url", "url": url}}
    return _inline_image(*_data_url(url, path), path)


def _file(part: Json, at: str) -> Json:
    file, at = inner(part, at, "file", {"file_data", "filename"})
    given, path = required(file, at, "file_data", str), f"{at}file_data"
    kind, data = (_PDF, given) if given.startswith(_PDF_START) else _data_url(given, path)
    if kind.startswith("image/"):
        return _inline_image(kind, data, path)
    if kind == _PDF:
        source = {"type": "base64", "media_type": _PDF, "data": data}
    elif kind.startswith("text/"):
        source = {"type": "text", "media_type": "text/plain", "data": _decoded(data, path)}
    else:
        raise Untranslatable(path, hint=f"it is {quoted(kind)}; send a PDF, text or an image")
    return present(type="document", source=source, title=optional(file, at, "filename", str) or None)


def _inline_image(kind: str, data: str, path: str) -> Json:
    if kind not in _IMAGE_TYPES:
        raise Untranslatable(path, hint=f"it is {quoted(kind)}; send a JPEG, PNG, GIF or WebP")
    return {"type": "image", "source": {"type": "base64", "media_type": _IMAGE_TYPES[kind], "data": data}}


def _data_url(url: str, path: str) -> tuple[str, str]:
    head, _, data = url.partition(",")
    head = head.lower()
    if not (head.startswith("data:") and head.endswith(";base64") and data):
        raise Untranslatable(path, hint="write it like data:TYPE;base64,DATA")
    return head.removeprefix("data:").partition(";")[0], data


def _decoded(data: str, path: str) -> str:
    try:
        return b64decode(data, validate=True).decode()
    except ValueError:
        raise Refusal(f"{path!r} is not UTF-8 text in base64") from None


TEXT: Readers = {"text": _text}
SAID: Readers = {"text": _text, "refusal": _text}
SHOWN: Readers = {"text": _text, "image_url": _image, "file": _file}
