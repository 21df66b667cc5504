"""Characters that a person who reviews a text would not see."""

import re

#: Letters and marks that draw nothing, though Unicode calls them printable.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U0001d159\U000e0100-\U000e01ef]"
)


def is_invisible(character: str) -> bool:
    return not character.isprintable() or _BLANK.match(character) is not None
