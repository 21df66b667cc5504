"""What a shell is offered for the word that is being typed."""

from collections.abc import Sequence

from tallygate.cli.tree import table
from tallygate.cli.tree.helping import summary
from tallygate.cli.tree.table import Command, Line, Parameter

#: The scripts of `tallygate completion` run this, with the words so far.
REQUEST = "__complete"


def answer(words: Sequence[str]) -> str:
    """A line for each offer: the word, a tab and what it means. With none, the shell offers files."""
    *before, typed = words or [""]
    offers = _offers(*table.find(before), typed)
    return "".join(f"{word}\t{text}\n" for word, text in offers.items() if word.startswith(typed))


def _offers(command: Command, line: Line, typed: str) -> dict[str, str]:
    if line.open_option:
        return _values(line.open_option)
    if typed.startswith("-") and not line.closed:
        return {flag: one.help for one in command.options for flag in one.flags} | {"--help": "Show help."}
    if below := table.children(command):
        return {} if line.words else {child.name: summary(child) for child in below}
    following = command.arguments[len(line.arguments) :]
    return _values(following[0]) if following else {}


def _values(parameter: Parameter) -> dict[str, str]:
    first, slash, _ = parameter.value.partition("/")
    if first != table.TENANT:
        return dict.fromkeys(parameter.choices, "")
    from tallygate.cli.store import tenant_names

    return {name + slash: "" for name in tenant_names()}
