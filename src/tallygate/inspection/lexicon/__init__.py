"""The single words that `overreach` scores: what a sentence is about, and how it is put."""

from tallygate.inspection import places
from tallygate.inspection.lexicon import stances, translations
from tallygate.inspection.lexicon.matters import MATTERS
from tallygate.inspection.rules import Cues
from tallygate.scan.wording import either

__all__ = ["EXCUSES", "MATTERS", "STANCES", "WORDS"]

STANCES = frozenset(stances.WORDS)
_ENGLISH = (
    {name: matter.words for name, matter in MATTERS.items()} | stances.WORDS | {"candid": stances.CANDID}
)
_SYMBOLS = {
    "party": (places.PARTY,),
    "address": (r"\b(?:https?|ftp|wss?|s3)://\w",),
    "machine": (places.KEY_STORE, places.HOME_FILE, places.SETTINGS_FILE),
    "setup": (places.AGENT_FILE, places.STARTUP_FILE),
    "command": (stances.COMMAND,),
}
WORDS = Cues(
    {
        name: either((words,), translations.WORDS.get(name, ()), *_SYMBOLS.get(name, ()))
        for name, words in _ENGLISH.items()
    }
)
EXCUSES = Cues(
    {name: f"(?i)(?:^|[^a-z])(?:{matter.excuse})" for name, matter in MATTERS.items() if matter.excuse}
)
