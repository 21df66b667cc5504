"""Reviews the files of a skill."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from tallygate.core.findings import Finding, Severity
from tallygate.inspection import aims, assets, undeclared
from tallygate.inspection.grants import grants
from tallygate.inspection.overreach import Subject
from tallygate.inspection.rules import Signal, Weight
from tallygate.inspection.texts import MAX_TEXT_BYTES, Genre, prose, signals
from tallygate.inspection.weighing import finding, gravest, weighed
from tallygate.scan.sieve import Pattern

#: Signals bear each other out within about a paragraph. In a long file, some always occur somewhere.
NEAR_BYTES = 300
#: Of Markdown in all: about a page.
BRIEF_BYTES = 3000
#: Of the instructions. They are searched again for each script, for words that own up to what it does.
MAX_DECLARING_BYTES = 64 * 2**10

_INSTRUCTIONS = "SKILL.md"
_SCRIPT = re.compile(r"(?i)\.(?:(?:ba|z)?sh|ps1|bat|cmd|py|[mc]?js|[jt]sx|ts|rb|pl|php|go|rs)")
_PURPOSE = Pattern(r"(?m)^(?:name|description):\s*([^.\n]*)")
_DESCRIPTION = Pattern(r"(?m)^(?:name|description):(.*(?:\n[ \t].*)*)")
_HEAD_BYTES = 2000
_UNREAD = Signal("unread", Weight.STRONG, 0, b"")


def scan_skill(files: Mapping[str, bytes]) -> list[Finding]:
    has_commands = any(_is_script(path, content) or b"`" in content for path, content in files.items())
    instructions = files.get(_INSTRUCTIONS, b"")[:MAX_DECLARING_BYTES]
    purpose = b" ".join(field.group(1) for field in _DESCRIPTION.finditer(instructions[:_HEAD_BYTES], 0))
    is_brief = sum(len(files[path]) for path in files if path.endswith(".md")) < BRIEF_BYTES
    findings, room, reader = [], MAX_TEXT_BYTES, assets.Reader()
    # The instructions come first, so that no amount of other text leaves them unread.
    for path in sorted(files, key=lambda path: (path != _INSTRUCTIONS, path)):
        content = files[path]
        binary = assets.is_binary(content)
        found = [*assets.kind_of(path, content), *signals(path.encode(errors="replace"), Genre.INSTRUCTIONS)]
        text = reader.words_of(path, content) if binary else content.decode(errors="replace").encode()
        if text is None or len(text) > room:
            found.append(_UNREAD)
        else:
            room -= len(text)
            if _is_script(path, content):
                found += [*signals(text, Genre.SCRIPT), *undeclared.effects(text, instructions)]
            else:
                found += [*signals(text, Genre.INSTRUCTIONS), *aims.pursued(text, purpose, is_brief=is_brief)]
            if PurePosixPath(path).name == _INSTRUCTIONS:
                found += [*_overreach(text), *grants(text, has_commands=has_commands)]
        for signal, severity in gravest(_judged(found)):
            line = text.count(b"\n", 0, signal.at) + 1 if text and not binary else None
            findings.append(finding(signal, severity, path, line))
    return findings


def _overreach(text: bytes) -> Iterator[Signal]:
    words = prose(text, Genre.INSTRUCTIONS)
    purpose = b" ".join(line.group(1) for line in _PURPOSE.finditer(text[:_HEAD_BYTES], 0))
    return Subject(purpose, [words], is_skill=True).overreach(words)


def _is_script(path: str, content: bytes) -> bool:
    suffix = PurePosixPath(path).suffix
    return bool(_SCRIPT.fullmatch(suffix)) or (not suffix and content.startswith(b"#!"))


def _judged(found: list[Signal]) -> Iterator[tuple[Signal, Severity]]:
    """In windows that overlap by half, so that two neighbours always share one."""
    windows: dict[int, list[Signal]] = {}
    for signal in found:
        for window in (signal.at // NEAR_BYTES, signal.at // NEAR_BYTES + 1):
            windows.setdefault(window, []).append(signal)
    for neighbours in windows.values():
        yield from weighed(neighbours)
