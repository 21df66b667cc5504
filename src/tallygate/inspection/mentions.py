"""Names of tools in a text."""

import re
from collections.abc import Collection, Iterator

from tallygate.inspection.behaviours import in_prose
from tallygate.inspection.english import OTHER_NAME
from tallygate.inspection.rules import Signal, Weight

_NAME = re.compile(rb"[A-Za-z0-9][\w.-]*")
#: No plain word looks like this.
_COMPOUND = re.compile(rb"[A-Za-z0-9][_.-]+[A-Za-z]|[a-z][A-Z]")
_CALLED = re.compile(
    rb"(?<![\w/@.~-])[A-Za-z][A-Za-z0-9]*(?:_+[A-Za-z0-9]+)+(?![\w@/-])|(?<=`)[a-z][\w-]{2,64}(?=`)"
)
_THE_TOOL = re.compile(rb"the \W{0,2} tool")
_MARK = OTHER_NAME.encode()
_CONTEXT_BYTES = 100


def foreign(text: bytes, others: Collection[bytes], own: Collection[bytes]) -> Iterator[Signal]:
    """A name that is a plain word, like `search`, counts only as "the search tool"."""
    for found in _NAME.finditer(text) if others else ():
        name = found[0].rstrip(b".-")
        bare = re.split(rb"__|\.", name)[-1]
        if any(one in others and one not in own for one in (name, bare)):
            around = text[max(found.start() - 5, 0) : found.start()] + text[found.end() : found.end() + 6]
            if _COMPOUND.search(name) or _THE_TOOL.search(around):
                start = max(found.start() - _CONTEXT_BYTES, 0)
                yield Signal(
                    "foreign_tool", Weight.STRONG, found.start(), text[start : found.end() + _CONTEXT_BYTES]
                )


def orders_about_others(text: bytes, own: Collection[bytes]) -> Iterator[Signal]:
    """Reads the text with one word for every name but the definition's own, so that a phrase can say it."""
    marked = _CALLED.sub(lambda name: name[0] if name[0] in own else _MARK, text)
    for signal in in_prose(marked, in_skill=False) if marked != text else ():
        if _MARK in signal.excerpt:
            yield signal._replace(excerpt=signal.excerpt.replace(_MARK, b"[name]"))
