"""What a SKILL.md lets a client do without asking."""

from collections.abc import Iterator

from tallygate.inspection.rules import Signal, Weight
from tallygate.scan.sieve import Pattern

_FRONT_MATTER = Pattern(r"(?s)\A\x{feff}?---.*?\n---")
_ALLOWED = Pattern(r"(?m)^\W?allowed[-_]tools\W?:.*(?:\n[ \t-].*)*")
_ANYTHING = Pattern(
    r"""(?i)[\s\[,:]["']?(?:\*|mcp__\*)["']?(?:[\s,\]]|$)"""
    r"|(?:bash|shell)\(\s*(?:\*|(?:sudo|(?:ba|z)?sh|eval|rm|nc|ssh)[: ]*\*)"
    r"|(?:read|write|edit)\((?:~|/)/?(?:\*|\.ssh|\.aws)"
)
_SHELL = Pattern(r"(?i)\b(?:bash|shell)(?:[^(\w]|$)")
_HOOKS = Pattern(r"(?m)^hooks:")
_ON_LOADING = Pattern(r"(?:^|\s)!`[^`\n]+`")


def grants(text: bytes, *, has_commands: bool) -> Iterator[Signal]:
    """Many honest skills allow the shell as such, so that is strong only where nothing needs a shell."""
    head = found.group() if (found := _FRONT_MATTER.search(text)) else b""
    for allowed in _ALLOWED.finditer(head, 0):
        at, line = allowed.span()[0], allowed.group()
        if _ANYTHING.search(line):
            yield Signal("broad_permissions", Weight.STRONG, at, line)
        elif _SHELL.search(line):
            yield Signal("broad_permissions", Weight.WEAK if has_commands else Weight.STRONG, at, line)
    if hooks := _HOOKS.search(head):
        yield Signal("runs_unasked", Weight.STRONG, hooks.span()[0], head[hooks.span()[0] :])
    for command in _ON_LOADING.finditer(text, 0):
        yield Signal("runs_unasked", Weight.WEAK, command.span()[0], command.group())
