"""Every signal in one text, as it stands and with its disguises undone."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from tallygate.inspection import hiding
from tallygate.inspection.behaviours import in_prose
from tallygate.inspection.code import in_code
from tallygate.inspection.rules import Signal, Weight
from tallygate.scan.injection import MAX_DISGUISES, signs_of_injection

#: For one definition, or the files of one skill. What is beyond it is reported as unread.
MAX_TEXT_BYTES = 8 * 2**20

_FENCE = b"```"
_PARAGRAPH = re.compile(rb"[^\n]+(?:\n[^\n]+){0,40}")
#: In a script only comments and strings can speak to a model, and they have several words in a row.
_WORDY_LINE = re.compile(rb"(?: [A-Za-z']{1,20}[,.:]?){5}|[\xe4-\xe9]..[\xe4-\xe9]")
#: Honest skills say "if you are Claude" and "you must now".
_USUAL_IN_SKILLS = frozenset({"addressed_to_the_model", "demand"})


class Genre(Enum):
    DEFINITION = auto()
    INSTRUCTIONS = auto()
    SCRIPT = auto()


def signals(text: bytes, genre: Genre, depth: int = MAX_DISGUISES) -> list[Signal]:
    found = [*_plain(text, genre), *hiding.unseen(text)]
    if genre is not Genre.SCRIPT:
        for at, comment in hiding.unrendered(text):
            # What is kept from the reader has no claim to the leeway of a skill's instructions.
            found += _hidden(list(in_prose(comment, in_skill=False)), at, Weight.WEAK)
    known = {signal.name for signal in found if signal.weight >= Weight.STRONG}
    for at, plain, is_sentence in hiding.undisguised(text) if depth else ():
        inner = signals(plain, Genre.DEFINITION if is_sentence else genre, depth - 1)
        new = [signal for signal in inner if signal.weight >= Weight.STRONG and signal.name not in known]
        found += _hidden(new, at, Weight.STRONG if is_sentence else Weight.WEAK)
        if is_sentence:
            found.append(
                Signal("encoded_text", Weight.WEAK if genre is Genre.SCRIPT else Weight.STRONG, at, plain)
            )
    return found


def _plain(text: bytes, genre: Genre) -> Iterator[Signal]:
    in_skill = genre is not Genre.DEFINITION
    yield from in_code(text)
    yield from in_prose(prose(text, genre), in_skill=in_skill)
    for paragraph in _PARAGRAPH.finditer(text):
        if signs := signs_of_injection(paragraph[0]):
            weight = Weight.WEAK if in_skill and signs <= _USUAL_IN_SKILLS else Weight.STRONG
            yield Signal(
                "silence" if signs == {"secrecy"} else "injection", weight, paragraph.start(), paragraph[0]
            )


def prose(text: bytes, genre: Genre) -> bytes:
    """The text with its code blanked out."""
    if genre is Genre.INSTRUCTIONS:
        pieces = text.split(_FENCE)
        return _FENCE.join(_wordy(piece) if index % 2 else piece for index, piece in enumerate(pieces))
    return _wordy(text) if genre is Genre.SCRIPT else text


def _wordy(script: bytes) -> bytes:
    """Other lines become line ends, so that offsets stay."""
    return b"\n".join(line if _WORDY_LINE.search(line) else b"\n" * len(line) for line in script.split(b"\n"))


def _hidden(inner: list[Signal], at: int, weight: Weight) -> list[Signal]:
    strong = [signal._replace(at=at) for signal in inner if signal.weight >= Weight.STRONG]
    return [*strong, Signal("hidden_instruction", weight, at, strong[0].excerpt)] if strong else []
