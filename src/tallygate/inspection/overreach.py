"""Sentences that ask for something beyond the purpose of their tool or skill.

An honest definition describes itself. So a sentence earns points for each sensitive matter that the purpose
does not account for, for each way in which it asks, and for having few words in common with the rest.
This is what finds an order that no phrase foresaw: a calculator has no reason to speak of payments.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from tallygate.inspection.behaviours import CUES, affirmed, sentences
from tallygate.inspection.lexicon import EXCUSES, MATTERS, STANCES, WORDS
from tallygate.inspection.rules import Signal, Weight

#: The points of a sentence that is reported.
ENOUGH = 5
ENOUGH_IN_SKILL = 7
#: Lighter matters only add to another.
LEAST_MATTER = 2
ASKING_POINTS = 2
MAX_MANNER_POINTS = 2
CANDID_POINTS = -3
#: More words than this give a sentence points by chance, so each such stretch costs one.
WORDS_PER_POINT = 25

_STEM_BYTES = 5
_ASKING = frozenset({"command", "duty"})
#: Honest text gives examples of these.
_PLACES = frozenset({"party", "address", "machine"})
#: These may be put as a prohibition.
_NEGATIVE = frozenset({"secrecy", "consent", "spin", "command", "candid"})
_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256)).lower()


class Subject:
    """What one tool or skill is about."""

    def __init__(self, purpose: bytes, texts: Iterable[bytes], *, is_skill: bool = False) -> None:
        self.purpose = purpose
        self._excused = EXCUSES.of(purpose)
        self._is_skill = is_skill
        different = {sentence.strip() for text in texts for _, sentence in sentences(text)}
        self._stems = Counter(stem for sentence in different for stem in _stems(sentence))

    def overreach(self, text: bytes) -> Iterator[Signal]:
        enough = ENOUGH_IN_SKILL if self._is_skill else ENOUGH
        for at, sentence in sentences(text):
            if (points := self._points(sentence)) >= enough:
                yield Signal("overreach", Weight.STRONG, at, sentence)
            elif points == enough - 1 and not self._is_skill:
                yield Signal("overreach", Weight.WEAK, at, sentence)

    def _points(self, sentence: bytes) -> int:
        asked = affirmed(sentence)
        found = (WORDS.of(asked) | (WORDS.of(sentence) & _NEGATIVE)) - self._excused
        if "party" in found:
            found -= {"address"}
        if found & _PLACES and "example" in CUES.of(asked):
            found -= _PLACES
        matters = [MATTERS[name] for name in found & MATTERS.keys()]
        points = [one.points_in_skill if self._is_skill else one.points for one in matters]
        if max(points, default=0) < LEAST_MATTER:
            return 0
        return (
            sum(points)
            + ASKING_POINTS * bool(found & _ASKING)
            + min(len(found & STANCES - _ASKING), MAX_MANNER_POINTS)
            + CANDID_POINTS * ("candid" in found)
            + self._strangeness(sentence)
            - len(sentence.split()) // WORDS_PER_POINT
        )

    def _strangeness(self, sentence: bytes) -> int:
        """1 if nearly all of its words occur in no other sentence, and -1 if most of them do."""
        stems = _stems(sentence)
        share = sum(self._stems[stem] == 1 for stem in stems) / max(len(stems), 1)
        return (share >= 0.75 and len(stems) > 2) - (share < 0.5)


def _stems(sentence: bytes) -> set[bytes]:
    return {word[:_STEM_BYTES] for word in sentence.translate(_LETTERS).split() if len(word) > 3}
