"""What a launch command would fetch."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, groupby
from pathlib import PureWindowsPath

from tallygate.core.errors import Refusal, TooLarge, quoted
from tallygate.supply.components import Component, Ecosystem, Reading
from tallygate.supply.readers import node, requirements
from tallygate.supply.readers.launchers import LAUNCHERS, Launcher, Options

MAX_COMMAND_LENGTH = 2**17

_SHELLS = {"sh", "bash", "zsh", "dash", "cmd", "powershell", "pwsh"}
#: Programs that run the command in their arguments.
_WRAPPERS = {"env", "exec", "sudo", "nohup", "nice", "timeout", "wsl", "dotenv", "op", "mise"}
_INTERPRETERS = _SHELLS | {"python", "python3", "node"}
_SCRIPT_OPTION = re.compile(r"(?i)-[a-z]?[a-z]?c|/c|-command")
_INDEX_OPTIONS = ("--registry", "--index-url", "-i", "--default-index")
_HOW_TO_PIN = {
    Ecosystem.NPM: "NAME@1.2.3",
    Ecosystem.PYPI: "NAME==1.2.3",
    Ecosystem.IMAGE: "NAME@sha256:DIGEST",
}
_HOST_ACCESS = re.compile(
    r"--(privileged|use-api-socket)=(true)?$|--(pid|net|network|ipc|userns)=host$|--cap-add=|.*=unconfined$"
    r"|(-v|--volume|--mount)=(.*(docker|podman)\.sock|/:|.*(src|source)=/(,|$))"
)


def read_launch(command: Sequence[str], reading: Reading) -> None:
    try:
        if sum(map(len, command)) > MAX_COMMAND_LENGTH:
            raise TooLarge(f"the command is over {MAX_COMMAND_LENGTH:,} characters")
        _read(command, reading)
    except (Refusal, ValueError) as error:
        reading.unreadable(error)
    except RecursionError:
        reading.unreadable("the command is nested too deeply")


def _read(command: Sequence[str], reading: Reading) -> None:
    words = list(dropwhile(re.compile(r"\w+=").match, command))
    if not words:
        return
    program, arguments = _program(words[0]), words[1:]
    if program in _WRAPPERS:
        _read(list(dropwhile(lambda w: _program(w) not in {*LAUNCHERS, *_SHELLS}, arguments)), reading)
    elif program in _SHELLS:
        script = list(dropwhile(lambda word: not _SCRIPT_OPTION.fullmatch(word), arguments))[1:]
        if script and " " in script[0] and (program != "cmd" or len(script) == 1):
            _read_script(script[0], reading)
        else:
            _read(script, reading)
    for subcommand, launcher in LAUNCHERS.get(program, {}).items():
        options, rest = launcher.split(arguments)
        if not subcommand:
            _read_launcher(launcher, options, rest, reading)
        elif tuple(rest[: len(subcommand)]) == subcommand:
            later, rest = launcher.split(rest[len(subcommand) :])
            _read_launcher(launcher, options + later, rest, reading)


def _program(path: str) -> str:
    """Client configs come from Windows too, whose paths take either slash."""
    return re.sub(r"\.(exe|cmd|bat|ps1)$", "", PureWindowsPath(path).name.lower())


def _read_script(script: str, reading: Reading) -> None:
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars="();|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    groups = groupby(lexer, lambda word: not word.strip("();|&\n"))
    commands = [list(words) for is_operator, words in groups if not is_operator]
    programs = {_program(command[0]) for command in commands}
    if programs & {"curl", "wget"} and programs & _INTERPRETERS:
        reading.flag("install_script", "the command downloads something and runs an interpreter")
    for command in commands:
        _read(command, reading)


def _read_launcher(launcher: Launcher, options: Options, rest: list[str], reading: Reading) -> None:
    if launcher.ecosystem is Ecosystem.IMAGE:
        for option, value in options:
            if _HOST_ACCESS.match(f"{option}={value}"):
                reading.flag("privileged_container", f"{quoted(option)} lets the container reach its host")
    index = next((value for option, value in options if option in _INDEX_OPTIONS), None)
    if any(option == "--pip-args" and "--extra-index-url" in value for option, value in options):
        reading.flag("shadowable_name", requirements.EXTRA_INDEX)
        index = None
    specs = list(_specs(launcher, options, rest))
    if launcher.fetches_first and not specs:
        reading.flag("unpinned_launch", "the command names no package that can be told from its options")
    for spec in specs:
        if component := _parse(launcher.ecosystem, spec):
            reading.add(replace(component, index=index or None))
            if not (component.version or component.url):
                message = f"{component.label} is not pinned, so each start may run other code"
                reading.flag("unpinned_launch", f"{message}: write {_HOW_TO_PIN[launcher.ecosystem]}")


def _specs(launcher: Launcher, options: Options, rest: list[str]) -> Iterator[str]:
    named = [value for option, value in options if option in launcher.instead]
    yield from named or (rest[:1] if launcher.fetches_first else [])
    for option, value in options:
        if option in launcher.beside:
            # A comma also stands between two bounds of one package, and between its extras.
            yield from re.split(r",\s*(?=[A-Za-z])", re.sub(r"\[[\w, -]*\]", "", value))


def _parse(ecosystem: Ecosystem, spec: str) -> Component | None:
    if ecosystem is Ecosystem.NPM:
        return node.parse(spec)
    if ecosystem is Ecosystem.PYPI:
        return requirements.parse(re.sub(r"@(?=\d[\w.!+-]*$)", "==", spec.removesuffix("@latest"), count=1))
    name, _, digest = spec.partition("@")
    pinned = re.fullmatch(r"sha256:[0-9a-f]{64}", digest)
    return Component(ecosystem, re.sub(r":[\w.-]+$", "", name), digest if pinned else None)
