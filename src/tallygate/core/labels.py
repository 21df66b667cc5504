"""How far content is trusted, and how closely it is held."""

from enum import StrEnum


class Trust(StrEnum):
    INSTRUCTION = "instruction"
    VERIFIED = "verified"
    UNTRUSTED = "untrusted"


class DataClass(StrEnum):
    PUBLIC = "public"
    INTERNAL = "internal"
    CONFIDENTIAL = "confidential"
    RESTRICTED = "restricted"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {level: rank for rank, level in enumerate(DataClass)}
