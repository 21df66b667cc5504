"""The message catalogues: one file for each area, with every language side by side."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

#: Tag and own name, in the order in which a message lists them.
LANGUAGES = {"en": "English", "zh-Hans": "简体中文"}


def _flattened(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _flattened(f"{prefix}.{name}", entry)
        else:
            yield f"{prefix}.{name}", dict(zip(LANGUAGES, entry, strict=True))


MESSAGES = {
    key: texts
    for path in Path(__file__).with_name("messages").glob("*.toml")
    for key, texts in _flattened(path.stem, tomllib.loads(path.read_text("utf-8")))
}


def preferred(accept_language: str) -> str:
    """Browsers list their languages best first."""
    by_primary = {tag.partition("-")[0]: tag for tag in LANGUAGES}
    asked = (
        entry.strip().partition(";")[0].partition("-")[0] for entry in accept_language.lower().split(",")
    )
    return next((by_primary[primary] for primary in asked if primary in by_primary), "en")


def translate(language: str, key: str, /, **values: object) -> Markup:
    return escape(MESSAGES[key][language]).format(**values)


def word(language: str, area: str, value: object) -> str:
    """A state or a code that a service gave. One that no catalogue knows is shown as it is."""
    known = MESSAGES.get(f"{area}.word.{value}") or MESSAGES.get(f"common.word.{value}")
    return known[language] if known else str(value)
