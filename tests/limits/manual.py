"""Reads docs/limits.md, so that what is tried is the figure that the manual gives."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "minute": 60, "hour": 3600, "day": 86_400}


def figures():
    """Pairs of "PAGE: WHAT" and the row's one figure, with sizes in bytes and times in seconds."""
    for section in (DOCS / "limits.md").read_text().split("\n## ")[1:]:
        page = re.search(r"\]\((.*?)\.md\)", section)[1]
        for what, limit in re.findall(r"^\| (.*?) \| (.*?) \|", section, re.MULTILINE)[1:]:
            [(number, unit)] = re.findall(rf"(\d[\d,]*) ?({'|'.join(_UNITS)})?", limit)
            yield f"{page}: {what}", int(number.replace(",", "")) * _UNITS.get(unit, 1)
