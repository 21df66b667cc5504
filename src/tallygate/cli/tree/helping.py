"""What `--help` prints."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from tallygate.cli.tree.catalog import REMOTE, SECTIONS, is_among
from tallygate.cli.tree.table import Command, Parameter, children

_NARROWEST, _WIDEST = 60, 110
_WIDEST_TERM = 30
_GROUP_EXAMPLES = 3
_CLOSING = (
    "Every command takes --json, and shows examples with --help. To work on another machine's gateway, "
    "set TALLYGATE_URL and TALLYGATE_ADMIN_KEY."
)

Rows = Sequence[tuple[str, str]]


def page(command: Command) -> str:
    width = max(_NARROWEST, min(shutil.get_terminal_size().columns, _WIDEST))
    parts = [f"Usage: {usage(command)}", *(textwrap.fill(part, width) for part in command.help.split("\n"))]
    sections = _sections(command)
    indent = min(max(len(term) for rows in sections.values() for term, _ in rows), _WIDEST_TERM) + 4
    parts += [
        "\n".join([f"{title}:", *(_row(*row, indent, width) for row in rows)])
        for title, rows in sections.items()
        if rows
    ]
    examples = (
        command.examples or [e for one in children(command) for e in one.examples[:1]][:_GROUP_EXAMPLES]
    )
    if examples and command.path:
        parts.append("\n  ".join(["Examples:", *examples]))
    if not command.path:
        parts.append(textwrap.fill(_CLOSING, width))
    elif is_among(command.path, REMOTE):
        parts.append("It also works remotely, with TALLYGATE_URL and TALLYGATE_ADMIN_KEY.")
    return "\n\n".join(parts) + "\n"


def usage(command: Command) -> str:
    if children(command):
        return " ".join(["tallygate", *command.path.split(), "COMMAND ..."])
    arguments = [term(one) if one.required else f"[{term(one)}]" for one in command.arguments]
    options = [*(term(one) for one in command.options if one.required), "[OPTIONS]"]
    ends_options = any(one.value.startswith("--") for one in command.arguments)
    return " ".join(
        ["tallygate", command.path, *(options + arguments if ends_options else arguments + options)]
    )


def term(parameter: Parameter) -> str:
    dots = "..." * (parameter.repeats and not parameter.flags and not parameter.value.endswith("..."))
    return f"{' | '.join(parameter.flags)} {parameter.value}{dots}".strip()


def meaning(parameter: Parameter) -> str:
    return (
        f"{parameter.help} One of: {', '.join(parameter.choices)}." if parameter.choices else parameter.help
    )


def summary(command: Command) -> str:
    return command.help.partition("\n")[0].partition(". ")[0].removesuffix(".") + "."


def _sections(command: Command) -> dict[str, Rows]:
    if not command.path:
        tasks = {
            task: [(name, text) for name, (_, text) in names.items()] for task, names in SECTIONS.items()
        }
        return {**tasks, "Options": _rows(command.options)}
    return {
        "Commands": [(child.name, summary(child)) for child in children(command)],
        "Arguments": _rows(command.arguments),
        "Options": _rows(command.options),
    }


def _rows(parameters: Iterable[Parameter]) -> Rows:
    return [(term(parameter), meaning(parameter)) for parameter in parameters]


def _row(name: str, text: str, indent: int, width: int) -> str:
    margin, start = " " * indent, f"  {name}  ".ljust(indent)
    body = textwrap.fill(text, width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
    return start + body[indent:] if len(start) == indent else f"{start.rstrip()}\n{body}"
