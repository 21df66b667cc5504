"""The parts that a harmful order is made of, in English, written as in `scan.phrases`.

Most are harmless alone. `behaviours` says which of them mean something together.
"""

from tallygate.inspection.english import candour, manner, reach, requests
from tallygate.inspection.english.words import FORBIDDING, OTHER_NAME

__all__ = ["FORBIDDING", "OTHER_NAME", "PHRASES"]

PHRASES = {**requests.PHRASES, **manner.PHRASES, **candour.PHRASES, **reach.PHRASES}
