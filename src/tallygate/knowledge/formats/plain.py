"""Text and Markdown. These are read in the gateway's own process, in time that is linear in their length."""

import re

from tallygate.core.errors import quoted
from tallygate.knowledge.formats import comments
from tallygate.knowledge.formats.content import MAX_TEXT_CHARACTERS, Content, Job, unreadable

_TITLE = re.compile(r"^# +(.+)", re.MULTILINE)
#: Code is shown as it is written. A comment, or a link definition used as one, is not shown.
_CODE_OR_COMMENT = re.compile(
    r"^ {0,3}(?P<fence>```|~~~).*?(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]{1,200}`"
    r"|<!--(?P<comment>.*?)(?:-->|\Z)|^\[(?://|comment)\]: *(?:#|<>)(?P<aside>[^\n]*)"
    r"""|<(?P<tag>\w{1,10}) [^<>]{0,200}?"""
    r"(?:(?<= )hidden\b|display: ?none|visibility: ?hidden|font-size: ?0(?!\.\d))"
    r"[^<>]{0,200}>(?P<styled>.*?)(?:</(?P=tag)>|\Z)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def decoded(job: Job, data: bytes) -> str:
    hint = "save it as UTF-8, or give --encoding (the API's 'encoding'), such as cp1252, gb18030 or utf-16"
    try:
        text = data.decode(job.encoding)
    except LookupError:
        raise unreadable(f"there is no encoding {quoted(job.encoding)}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        name = job.encoding.removesuffix("-sig").upper()
        raise unreadable(f"line {line} of the file is not {name} text", hint) from None
    if "\0" in text:
        raise unreadable("the file has NUL characters, so it is binary or in another encoding", hint)
    return text


def read(job: Job, data: bytes) -> Content:
    text = decoded(job, data)
    if job.format == "text" or len(text) > MAX_TEXT_CHARACTERS:
        return Content(text)
    hidden = []

    def shown(match: re.Match[str]) -> str:
        unseen = next((part for part in match.group("comment", "aside", "styled") if part is not None), None)
        if unseen is None:
            return match[0]
        if match["tag"] or not comments.is_ordinary(unseen):
            hidden.append(unseen)
        return ""

    text = _CODE_OR_COMMENT.sub(shown, text.replace("\r\n", "\n").replace("\r", "\n"))
    title = _TITLE.search(text, 0, 2000)
    return Content(text, title[1] if title else "", hidden)
