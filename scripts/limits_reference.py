"""Rewrites the table in docs/limits.md from each page's own table of limits. With --check, only compares.

Usage: .venv/bin/python scripts/limits_reference.py [--check]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "limits.md"
HEAD = "| Page | What | Limit |\n|---|---|---|\n"
#: A table of limits is known by the start of its header.
_TABLE = re.compile(r"^(\| (?:What \| )?Limit \|.*)\n\|[-| ]+\n((?:\|.*\n)+)", re.MULTILINE)


def rows(page: Path) -> Iterator[str]:
    text = page.read_text()
    title = text.partition("\n")[0].removeprefix("# ")
    for header, body in _TABLE.findall(text):
        columns = _cells(header)[1:]
        for line in body.replace("](#", f"]({page.name}#").splitlines():
            what, *values = _cells(line)
            said = (
                value if column in ("Limit", "Value", "") else f"{column}: {value}"
                for column, value in zip(columns, values, strict=True)
                if value
            )
            yield f"| [{title}]({page.name}) | {what} | {'. '.join(said)} |\n"


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


if __name__ == "__main__":
    written = PAGE.read_text()
    pages = sorted(set(PAGE.parent.glob("*.md")) - {PAGE})
    current = written.partition(HEAD)[0] + HEAD + "".join(row for page in pages for row in rows(page))
    if "--check" not in sys.argv:
        PAGE.write_text(current)
    elif written != current:
        sys.exit(f"{PAGE.name} is out of date: run scripts/limits_reference.py")
