"""What a reviewer is shown of a skill: the registry's report, and the text that changed."""

import asyncio
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from tallygate.core.errors import Conflict, NotFound, quoted
from tallygate.registry import Artifact, State, Version, differences, lifecycle, overview
from tallygate.registry.overview import Report
from tallygate.registry.versions import LIVE, WAITING
from tallygate.skills import records, scripts
from tallygate.skills.loading import Bundle, as_text
from tallygate.skills.tree import INSTRUCTIONS
from tallygate.store import Database

#: A longer file is shown whole.
MAX_COMPARED_LINES = 5000
MAX_SHOWN_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Review(Report):
    #: Against the approved version, or all of it if this is that one. Each is marked ' ', '+' or '-'.
    changes: list[str]


async def review(database: Database, artifact: Artifact, number: int | None = None) -> Review:
    report = await database.read(lambda connection: overview.report(connection, artifact, number))
    new = await files_of(database, artifact, report.version)
    approved = await database.read(artifact.approved)
    old = None
    if approved and report.state is not State.APPROVED:
        old = await database.read(lambda connection: records.intact(connection, artifact, approved))
    return Review(**vars(report), changes=await asyncio.to_thread(changes, old or Bundle({}), new))


async def files_of(database: Database, artifact: Artifact, number: int | None = None) -> Bundle:
    """By default of the approved version."""
    version = await database.read(partial(chosen, artifact=artifact, number=number))
    if version.state in (*LIVE, *WAITING):
        return await records.load(database, artifact, version)
    if bundle := await database.read(lambda connection: records.intact(connection, artifact, version)):
        return bundle
    raise NotFound(f"the files of version {version.number} of {quoted(artifact.name)} are no longer kept")


def chosen(connection: Connection, artifact: Artifact, number: int | None = None) -> Version:
    if number is not None:
        return overview.chosen(connection, artifact, number)
    lifecycle.require(connection, artifact)
    version = lifecycle.in_force(connection, artifact)
    if not version.usable:
        hint = f"see: tallygate registry show {artifact}"
        raise Conflict(f"{quoted(artifact.name)} is held or has expired", code="skill_withheld", hint=hint)
    return version


def changes(old: Bundle, new: Bundle) -> list[str]:
    """SKILL.md first and then the shortest, so that padding cannot push what matters out of sight."""
    changed = [path for path in {*old.files, *new.files} if old.hashes.get(path) != new.hashes.get(path)]
    lines: list[str] = []
    room = MAX_SHOWN_CHARACTERS
    for path in sorted(changed, key=lambda path: (path != INSTRUCTIONS, len(new.files.get(path, b"")), path)):
        before, after = _lines(old, path), _lines(new, path)
        lines.append(f" == {path}")
        if (size := sum(len(line) + 1 for line in (*before, *after))) > room:
            lines.append("+(too long to show: read it in the skill's archive)")
            continue
        room -= size
        too_long = max(len(before), len(after)) > MAX_COMPARED_LINES
        lines += differences.marked_lines([] if too_long else before, after, context=overview.CONTEXT_LINES)
    return lines


def _lines(bundle: Bundle, path: str) -> list[str]:
    if path not in bundle.files:
        return []
    content = bundle.files[path]
    # A stray byte must not hide what would still be followed or run.
    if not (as_text(content) or path == INSTRUCTIONS or scripts.among({path: content})):
        return [f"({len(content):,} bytes with the SHA-256 {bundle.hashes[path]})"]
    text = content.decode(errors="backslashreplace")
    return text.replace("\r\n", "\n").expandtabs(4).removesuffix("\n").split("\n")
