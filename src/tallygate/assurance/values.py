"""Fills `<NAME>` and `<NAME.PATH>` into a case's text."""

import re
from collections.abc import Mapping
from typing import Any

from tallygate.core import paths

PLACEHOLDER = re.compile(r"<([\w-]+)(?:\.([\w.-]+))?>")


def filled(value: Any, known: Mapping[str, Any]) -> Any:
    """What has no value stays as it is written, since it may be markup. Of several, the first is taken."""

    def lookup(found: re.Match[str]) -> str:
        return paths.as_text(next(paths.values_at(known.get(found[1]), found[2] or ""), found[0]))

    if isinstance(value, dict):
        return {name: filled(member, known) for name, member in value.items()}
    if isinstance(value, list):
        return [filled(item, known) for item in value]
    return PLACEHOLDER.sub(lookup, value) if isinstance(value, str) else value
