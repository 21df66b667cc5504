"""Drafts a postmortem from the record. It holds no arguments and no users' names, so it can be shared."""

import re
from pathlib import Path

from sqlalchemy import Connection

from tallygate.core import clock
from tallygate.incident import records, regressions
from tallygate.incident.effects import effects
from tallygate.incident.impact import Impact
from tallygate.incident.subjects import moment
from tallygate.store import Payloads, Vault

#: From detection.
DUE_DAYS = {"critical": 3, "high": 7, "medium": 14, "low": 30}

_TEMPLATE = Path(__file__).with_name("templates") / "postmortem.md"


def draft(connection: Connection, payloads: Payloads, vault: Vault, impact: Impact) -> str:
    """In Markdown."""
    import jinja2

    incident, affected = impact.incident, impact.summary()
    story = records.story(connection, incident)
    detected = moment(story.times["detected"] or "")
    milestones = [
        (name, time, f"{(moment(time) - detected) / clock.SECOND:+,.0f} s" if time else "")
        for name, time in {"first event": affected.first, **story.times}.items()
    ]
    suite = regressions.suite(connection, payloads, vault, incident.tenant)
    environment = jinja2.Environment(finalize=_escaped, trim_blocks=True, undefined=jinja2.StrictUndefined)  # noqa: S701
    return environment.from_string(_TEMPLATE.read_text()).render(
        incident=incident,
        subject=incident.subject.model_dump(exclude_none=True),
        due=clock.iso(detected + DUE_DAYS[incident.severity] * clock.DAY)[:10],
        milestones=milestones,
        affected=affected,
        effects=effects(connection, payloads, impact),
        cases=[one for one in suite.regressions if one.incident == incident.id],
        timeline=story.timeline,
    )


def _escaped(value: object) -> str:
    """Nothing that was written into a value becomes a link, markup or a table's cell."""
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_", r"\\\g<0>", " ".join(str(value).split()))
