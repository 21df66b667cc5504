"""What a person is told about a server. None of it holds a secret from the server's settings."""

import difflib
import json
import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from tallygate.core import clock
from tallygate.core.jsonio import Json
from tallygate.registry import items
from tallygate.registry.artifacts import digest_of
from tallygate.registry.items import Change
from tallygate.registry.records import Record

#: Letters and marks that draw nothing, though Unicode calls them printable.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
#: Tag characters mirror ASCII. People see nothing, and models read them as text.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")


@dataclass(frozen=True)
class Summary:
    tenant: str
    name: str
    transport: Literal["http", "stdio"]
    #: Only for a server that the tenant registered.
    host: str | None
    in_config: bool
    state: Literal["unreviewed", "approved", "drifted"]
    #: The names on offer, as of the last reading.
    tools: list[str]
    prompts: list[str]
    #: Items that the upstream has, or had, and that are not on offer.
    withheld: dict[str, Change]
    version: int | None
    approved_by: str | None
    approved_at: str | None


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    #: added, changed, removed, unchanged or duplicate.
    status: str
    #: As the upstream has it now; None once it is removed.
    definition: Any
    #: The definition, each line marked ' ', '+' or '-' against the pin, with nothing invisible.
    lines: list[str]
    invisible_characters: int


@dataclass(frozen=True)
class Review:
    tenant: str
    name: str
    #: Names exactly this content, for approving it.
    digest: str
    items: list[Entry]


def summary(record: Record) -> Summary:
    server, approval, withheld = record.server, record.approval, record.drift
    offered = [key for key in record.pins if key not in withheld]
    return Summary(
        tenant=server.tenant,
        name=server.name,
        transport="http" if server.spec.url else "stdio",
        host=None if record.in_config else urlsplit(server.spec.url or "").netloc,
        in_config=record.in_config,
        state="unreviewed" if approval is None else "drifted" if withheld else "approved",
        tools=items.names(items.TOOL, offered),
        prompts=items.names(items.PROMPT, offered),
        withheld=withheld,
        version=approval.number if approval else None,
        approved_by=approval.reviewer if approval else None,
        approved_at=clock.iso(approval.time) if approval else None,
    )


def review(record: Record, content: Json) -> Review:
    found = content["items"]
    changes = items.differences(record.pinned, items.digests_of(found))
    entries = [
        _entry(key, record.pins.get(key), found.get(key), changes.get(key))
        for key in {**found, **record.pins}
    ]
    return Review(record.server.tenant, record.server.name, digest_of(content), entries)


def _entry(key: str, pinned: Any, found: Any, change: Change | None) -> Entry:
    before, after = _lines(pinned), _lines(found)
    whole = len(before) + len(after)
    # The first three lines of a unified diff are its headings.
    lines = list(difflib.unified_diff(before, after, n=whole))[3:] or [f" {line}" for line in after]
    status = "duplicate" if items.is_duplicate(found) else change.value if change else "unchanged"
    invisible = sum(map(_is_invisible, "".join(after)))
    return Entry(*items.kind_and_name(key), status, found, [_spelled_out(line) for line in lines], invisible)


def _lines(item: Any) -> list[str]:
    return [] if item is None else json.dumps(item, indent=2, sort_keys=True, ensure_ascii=False).split("\n")


def _is_invisible(character: str) -> bool:
    return not character.isprintable() or _BLANK.match(character) is not None


def _spelled_out(line: str) -> str:
    line = _TAGS.sub(lambda tags: f"<hidden text: {''.join(chr(ord(c) & 0x7F) for c in tags[0])}>", line)
    return "".join(f"<U+{ord(c):04X}>" if _is_invisible(c) else c for c in line)
