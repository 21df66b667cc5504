"""The part of a threat model that describes what is protected, and how data moves through it."""

from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, Field

from tallygate.config.fields import Name, Section, mistake
from tallygate.core.labels import DataClass

MAX_TEXT_CHARACTERS = 4000
#: Persian, Indic scripts and emoji cannot be written without these.
_JOINERS = "\u200c\u200d"


def _one_line(value: str) -> str:
    line = " ".join(value.split())
    if not line:
        raise mistake("this is empty", hint="say it in a few words")
    for character in line:
        if not (character.isprintable() or character in _JOINERS):
            raise mistake(f"this has U+{ord(character):04X}, a control character or an invisible one")
    return line


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_one_line)]
Names = Annotated[list[Name], Field(min_length=1)]


class Objective(StrEnum):
    AUTHENTICITY = "authenticity"
    AUTHORIZATION = "authorization"
    CONFIDENTIALITY = "confidentiality"
    INTEGRITY = "integrity"
    AVAILABILITY = "availability"
    ACCOUNTABILITY = "accountability"
    CONTROLLABILITY = "controllability"


class Asset(Section):
    """Something that is worth an attack."""

    title: Text
    data_class: DataClass
    owner: Text


class Actor(Section):
    """A party, honest or not."""

    title: Text
    trusted_for: Text


class Boundary(Section):
    """Components that are trusted alike."""

    title: Text
    trust: Text
    components: dict[Name, Text] = Field(min_length=1)
    """The title of each, by id."""


class Flow(Section):
    """Data that one component sends to another, and the reply."""

    source: Name
    target: Name
    data_class: DataClass
    authentication: Text
    purpose: Text
    retention: Text
    encryption: Text
    destinations: Text
    """Where the data may end up."""
    failure_mode: Text
