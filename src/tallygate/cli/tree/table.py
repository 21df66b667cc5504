"""The generated table of commands, and how a command line is read with it."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("commands.json")
HELP = ("-h", "--help")
TENANT = "TENANT"


class Parameter(NamedTuple):
    #: An option's spellings. An argument has none.
    flags: list[str]
    #: What stands for its value in help. It is empty for an option that takes none.
    value: str
    help: str
    choices: list[str]
    required: bool
    repeats: bool


class Command(NamedTuple):
    """Or a group. The path of the top level is empty."""

    path: str
    help: str
    parameters: Sequence[Parameter] = ()
    examples: Sequence[str] = ()
    #: From its first argument on, every word belongs to another program.
    wraps: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition(" ")[2]

    @property
    def arguments(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.flags]

    @property
    def options(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.flags]

    def option(self, flag: str) -> Parameter | None:
        return next((option for option in self.options if flag in option.flags), None)


class Line(NamedTuple):
    """The words after a command's name. `flags` and `arguments` are places among them."""

    words: list[str]
    flags: list[int]
    arguments: list[int]
    #: The option whose value comes next.
    open_option: Parameter | None
    #: No further word is an option.
    closed: bool

    @property
    def asks_for_help(self) -> bool:
        return any(self.words[place] in HELP for place in self.flags)


@cache
def commands() -> dict[str, Command]:
    rows = (Command(**row) for row in json.loads(FILE.read_bytes()))
    return {row.path: row._replace(parameters=[Parameter(*p) for p in row.parameters]) for row in rows}


def children(group: Command) -> list[Command]:
    return [one for one in commands().values() if one.path and one.path.rpartition(" ")[0] == group.path]


def find(words: Sequence[str]) -> tuple[Command, Line]:
    """The command or group that the first words name, and the rest."""
    command, rest = commands()[""], list(words)
    while rest and (child := next((one for one in children(command) if one.name == rest[0]), None)):
        command, rest = child, rest[1:]
    return command, _read(command, rest)


def with_tenant_in_place(command: Command, line: Line) -> list[str]:
    """`--tenant T` does for a first argument TENANT, and a lone argument does for `--tenant`."""
    words, arguments = line.words, command.arguments
    named = [place for place in line.flags if words[place].partition("=")[0] == "--tenant"]
    if command.option("--tenant"):
        if not (arguments or named or line.closed) and len(line.arguments) == 1:
            return [*words[: line.arguments[0]], "--tenant", *words[line.arguments[0] :]]
    elif arguments and arguments[0].value == TENANT and len(named) == 1:
        _, equals, inline = words[named[0]].partition("=")
        before, after = words[: named[0]], [inline] * bool(equals) + words[named[0] + 1 :]
        if after and not after[0].startswith("-"):
            return [after[0], *before, *after[1:]]
    return words


def _read(command: Command, words: list[str]) -> Line:
    flags: list[int] = []
    arguments: list[int] = []
    open_option, closed = None, False
    for place, word in enumerate(words):
        if open_option:
            open_option = None
        elif closed or word == "-" or not word.startswith("-"):
            arguments.append(place)
            closed = closed or command.wraps
        elif word == "--":
            closed = True
        else:
            flags.append(place)
            option = command.option(word)
            open_option = option if option and option.value else None
    return Line(words, flags, arguments, open_option, closed)
