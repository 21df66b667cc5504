"""Makes the table from the commands themselves, and the reference from the table."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from tallygate.cli.tree import helping, table
from tallygate.cli.tree.catalog import CLIENTS, COMMANDS, REMOTE, SECTIONS, is_among
from tallygate.cli.tree.loading import application
from tallygate.cli.tree.table import Command, Parameter

EXAMPLES = Path(__file__).with_name("examples.txt")

_TOP = Command(
    "",
    "A security gateway for AI agents. New here? Start with `tallygate demo`.",
    [Parameter(["--version"], "", "Print the version.", [], required=False, repeats=False)],
)
_INTRODUCTION = """# Commands

Every command and option of `tallygate`. [The command line](cli.md) has what they share: output, exit status,
completion and remote mode. `scripts/command-reference` writes this page.
"""


def parsers() -> Iterator[tuple[str, Any]]:
    """Typer's object for every command and group, by path."""

    def walk(path: str, parser: Any) -> Iterator[tuple[str, Any]]:
        yield path, parser
        for name, child in getattr(parser, "commands", {}).items():
            yield from walk(f"{path} {name}", child)

    for name in COMMANDS:
        yield from walk(name, typer.main.get_group(application(name)).commands[name])


def table_text() -> str:
    """A line for each command, so that a change to one is one line of a diff."""
    examples = [line for line in EXAMPLES.read_bytes().decode().splitlines() if line.startswith("tallygate ")]
    rows = [_TOP, *(_command(path, parser, examples) for path, parser in parsers() if not parser.hidden)]
    return "[\n" + ",\n".join(json.dumps(row._asdict()) for row in rows) + "\n]\n"


def reference_text() -> str:
    parts = [_INTRODUCTION]
    for task, names in SECTIONS.items():
        parts.append(f"## {task}\n")
        parts += [
            _entry(command)
            for command in table.commands().values()
            if is_among(command.path, set(names)) and not table.children(command)
        ]
    return "\n".join(parts)


def _command(path: str, parser: Any, examples: list[str]) -> Command:
    paragraphs = inspect.cleandoc(parser.help or "").split("\n\n")
    text = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    if hasattr(parser, "commands"):
        return Command(path, text)
    return Command(
        path,
        text,
        [_parameter(one) for one in parser.params if not one.hidden],
        [example for example in examples if is_among(example, {f"tallygate {path}"})],
        wraps=not parser.context_settings.get("allow_interspersed_args", True),
    )


def _parameter(given: Any) -> Parameter:
    is_option, is_flag = given.param_type_name == "option", getattr(given, "is_flag", False)
    name = given.opts[0].lstrip("-").replace("-", "_").upper()
    usual = "N" if given.type_descriptor.annotation in (int, float) else name.removesuffix("_ID")
    default = getattr(given.default, "value", given.default)
    text = given.help or ""
    if not is_flag and default not in (None, "") and "Default" not in text:
        text += f" Default: {default}."
    return Parameter(
        flags=[*given.opts, *given.secondary_opts] if is_option else [],
        value="" if is_flag else given.metavar or usual,
        help=text.strip(),
        choices=[str(getattr(one, "value", one)) for one in given.type_descriptor.choices or ()],
        required=given.required,
        repeats=given.multiple or given.nargs == -1,
    )


def _entry(command: Command) -> str:
    rows = [
        "| "
        + " | ".join(cell.replace("|", "\\|") for cell in (f"`{helping.term(p)}`", helping.meaning(p)))
        + " |"
        for p in command.arguments + command.options
        if p.flags != ["--json"]
    ]
    parts = [
        f"### {command.path}",
        f"`{helping.usage(command)}`",
        command.help.replace("\n", " ")
        + " It also works remotely." * is_among(command.path, REMOTE | CLIENTS),
        "\n".join(["| Parameter | Meaning |", "|---|---|", *rows]) if rows else "",
        "\n".join(["```console", *(f"$ {example}" for example in command.examples), "```"]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
