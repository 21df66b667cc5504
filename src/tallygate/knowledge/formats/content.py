"""What a parser is given, and what it answers."""

import re
import unicodedata

from msgspec import Struct

from tallygate.core.errors import Refusal
from tallygate.scan.sieve import Sieve

MAX_TEXT_CHARACTERS = 4_000_000
MAX_MEMORY_BYTES = 1024 * 2**20
MAX_TITLE_CHARACTERS = 200
#: Smaller type, in points, is taken as hidden.
SMALLEST_TYPE = 3
PAGE_BREAK = "\f"

_MAX_NOTES, _NOTE_CHARACTERS = 100, 1000
#: Colours that differ by less than this in every channel, out of 255, look the same.
_LEAST_CONTRAST = 20
#: Tag characters spell ASCII that no font draws. A flag has up to seven, after its own character.
_TAGS = re.compile(
    "(?<!\U0001f3f4)(?<![\U000e0020-\U000e007f])[\U000e0020-\U000e007f]+|[\U000e0020-\U000e007f]{8,}"
)
_UNSEEN = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
#: Putting a run of accents in order takes time that grows with its square.
_HEAPED_MARKS = Sieve([r"[\p{M}\x{ff9e}\x{ff9f}]{32}"])

Colour = tuple[float, float, float]
WHITE: Colour = (255, 255, 255)


class Job(Struct, frozen=True):
    format: str
    encoding: str
    ocr: str | None
    seconds: float


class Failure(Struct, frozen=True, tag=True):
    message: str
    code: str
    hint: str | None


class Content(Struct, frozen=True, tag=True):
    #: What a person sees. A heading's line starts with `#`.
    text: str
    title: str = ""
    #: Text that a person does not see, which is left out.
    hidden: list[str] = []
    #: Parts that a person sees and that could not be read.
    unread: list[str] = []

    def tidied(self) -> "Content":
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise Refusal(
                f"the file has over {MAX_TEXT_CHARACTERS:,} characters of text",
                code="too_long",
                hint="split it",
            )
        spelled = ["".join(chr(ord(tag) - 0xE0000) for tag in run) for run in _TAGS.findall(self.text)]
        hidden = [" ".join(_plain(note[:_NOTE_CHARACTERS]).split()) for note in (*self.hidden, *spelled)]
        text = _plain(self.text).rstrip()
        if not text:
            cause = "; ".join(self.unread[:1]) or ("all of it is hidden" if any(hidden) else "it is blank")
            raise Refusal(f"the file has no text to index: {cause}", code="no_text")
        title = " ".join(_plain(self.title[:MAX_TITLE_CHARACTERS]).split())
        return Content(text, title, list(filter(None, hidden))[:_MAX_NOTES], self.unread[:_MAX_NOTES])


def alike(one: Colour, other: Colour) -> bool:
    return all(abs(a - b) < _LEAST_CONTRAST for a, b in zip(one, other, strict=True))


def unreadable(message: str, hint: str | None = None) -> Refusal:
    return Refusal(message, code="unreadable", hint=hint)


def _plain(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    seen = _UNSEEN.sub("", _TAGS.sub("", lines))
    if _HEAPED_MARKS.hits(seen.encode()):
        raise unreadable("the file has a letter with 32 or more combining marks on it")
    return unicodedata.normalize("NFC", seen)
