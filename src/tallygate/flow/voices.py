"""Tells what a user or an operator wrote from what was pasted into their messages.

Pasted text can hold a forged closing tag or fence, so a wrapping runs from its first opening to the last
closing of any kind.
"""

import re
from typing import NamedTuple

#: From here to the end, a text is a summary, a tool's output, a repository file or someone else's mail.
_HANDOVER = re.compile(
    r"^[ \t#*\[(-]{0,16}(?:"
    r"this session is being continued|another language model started|perform a web search for the query"
    r"|agents\.md instructions|base directory for this skill|web page content|stop hook feedback"
    r"|(?:here is |here's |this is )?(?:a |the )?summary of "
    r"(?:the |our )?(?:\w+ )?(?:conversation|chat|session)"
    r"|(?:begin )?forwarded message|original message"
    r"|(?:(?:conversation|context|previous|earlier) summary|summary(?: so far)?|observation"
    r"|context|documents?|(?:tool|function|search|command) (?:results?|outputs?|response)"
    r"|摘要|对话摘要|工具结果)[ *]{0,3}[:：\]]"
    r")",
    re.IGNORECASE | re.MULTILINE,
)
#: Operators lay out their own instructions with headings like these, so they count only in a user's text.
_USER_HANDOVER = re.compile(
    rf"{_HANDOVER.pattern}|^[ \t#*\[(【=_—-]{{0,64}}+(?:"
    r"(?:已?转发的?|原始|轉寄的?)(?:邮件|郵件|消息)[ \t]{0,3}(?:[-=—:：\]】]|\r?$)"
    r"|(?:begin )?forwarded (?:message|e?mail)|original (?:message|e?mail)"
    r"|on .{1,200}(?:\n.{0,200})?\bwrote:|.{1,200}(?:\bwrote|写道|寫道|a écrit|schrieb) ?[:：][ \t\r]*$"
    r"|from:.{1,200}@"
    r"|(?:results?|outputs?|stdout|transcript|recap|发件人|寄件者|上下文|观察"
    r"|(?:对话|会话|历史|前文)?(?:总结|總結|小结)"
    r"|(?:工具|搜索|执行|查询|返回)?(?:结果|結果|输出))[ *]{0,3}[:：\]】]"
    r")",
    re.IGNORECASE | re.MULTILINE,
)
_NAME = r"[A-Za-z][\w-]{0,63}+"
_OPENING = re.compile(rf"<({_NAME})(?:\s[^<>]{{0,500}})?>|```|\"\"\"")
_CLOSING = re.compile(rf"</({_NAME})>|```|\"\"\"")
#: Operators use tags and fences to lay out their own instructions, so only these mean pasted text there.
_RETRIEVED = re.compile(
    "reminder|document|context|result|output|memor|summary|retriev|source|skill|untrusted"
)
_OWN_WRAPPING = re.compile(r"\s*<(task|request|query|question|user[_-]\w+)>(.*)</\1>\s*", re.DOTALL)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)


class Voices(NamedTuple):
    own: str
    pasted: str


def of_user(text: str) -> Voices:
    if whole := _OWN_WRAPPING.fullmatch(text):
        text = whole[2]
    own, pasted = _split(text, any_wrapping=True)
    return Voices(_QUOTED_LINE.sub("", own), "\n".join([pasted, *_QUOTED_LINE.findall(own)]).strip())


def of_operator(text: str) -> Voices:
    return _split(text, any_wrapping=False)


def _split(text: str, *, any_wrapping: bool) -> Voices:
    start, end = _wrapped(text, any_wrapping)
    headings = _USER_HANDOVER if any_wrapping else _HANDOVER
    if handover := headings.search(text, 0, start):
        start, end = handover.start(), len(text)
    elif handover := headings.search(text, end):
        return Voices(f"{text[:start]}\n{text[end : handover.start()]}", text[start:])
    return Voices(f"{text[:start]}\n{text[end:]}" if start < end else text, text[start:end])


def _wrapped(text: str, any_wrapping: bool) -> tuple[int, int]:
    closings = {found[1]: found.end() for found in _CLOSING.finditer(text)}
    for opening in _OPENING.finditer(text):
        name = opening[1]
        closed = closings.get(name, 0) > opening.end()
        retrieved = name is not None and _RETRIEVED.search(name.lower()) is not None
        if closed and (any_wrapping or retrieved):
            return opening.start(), max(closings.values())
        if any_wrapping and (retrieved or name is None):
            return opening.start(), len(text)
    return len(text), len(text)
