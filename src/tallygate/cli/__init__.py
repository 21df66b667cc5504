"""The `tallygate` command. Most commands run the API's own endpoints: see `gateway`."""

import sys
from typing import NoReturn

from tallygate.cli.tree import completing, helping, table
from tallygate.core.garbage import collect_seldom


def main() -> None:
    """Help and completion are answered from the table, before any library is imported."""
    collect_seldom()
    words = sys.argv[1:]
    if words[:1] == [completing.REQUEST]:
        _answer(completing.answer(words[1:]))
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    command, line = table.find(words)
    is_group = bool(table.children(command))
    if words == ["--version"]:
        from importlib.metadata import version

        _answer(f"tallygate {version('tallygate')}\n")
    if is_group and not line.words:
        _answer(helping.page(command), status=2)
    if line.asks_for_help and not (is_group and line.arguments):
        _answer(helping.page(command))
    from tallygate.cli import dispatch

    dispatch.run(command, line)


def _answer(text: str, status: int = 0) -> NoReturn:
    sys.stdout.write(text)
    sys.exit(status)
