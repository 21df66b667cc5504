"""Counts how often each check was put to the test. A zero here would make that check's zero worthless."""

import json
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

from benchmarks.faults.evidence import Heard

_JUMP = timedelta(minutes=1)


def counts(judge):
    ledgers, records = judge.ledgers, judge.records
    calls, done = judge.events["tool.call"], judge.heard(Heard.DONE)
    orphans = {event["detail"]["operation"] for event in calls if "worker_died" in event["reasons"]}
    booked = {write.operation for write in ledgers.writes}
    refunded = {write.ref for write in ledgers.writes if write.tool == "refund"}
    refund_calls = Counter(it.ref for it in ledgers.exchanges if it.kind == "refund")
    return {
        "Kills": len(ledgers.kills),
        "Kills with a write open at the upstream": sum(kill.mid_write for kill in ledgers.kills),
        "Kills within 10 ms of a write's end": sum(kill.at_reply for kill in ledgers.kills),
        "Writes taken over from the dead: had taken effect": len(orphans & booked),
        "Writes taken over from the dead: had not": len(orphans - booked),
        "Holds taken over from the dead": sum(row.status == "abandoned" for row in records.usage),
        "Requests": len(ledgers.exchanges),
        "Requests acknowledged": len(done),
        "Streams acknowledged": sum(it.kind == "stream" for it in done),
        "Slow or vanishing clients": sum(it.slow for it in ledgers.exchanges),
        "Writes that took effect": len(ledgers.writes),
        "Repeats answered from the record": sum(event["outcome"] == "replayed" for event in calls),
        "Approvals spent, and tried again": sum(refund_calls[ref] > 2 for ref in refunded),
        "Hosted runs completed": sum(status == "completed" for status in records.runs.values()),
        "Model calls billed": len(ledgers.bills),
        "Calls refused at a cap": len(judge.heard(Heard.OVER_CAP)),
        "Upstream faults": len(ledgers.mischief),
        "Audit events": sum(map(len, records.chains.values())),
        "Clock jumps seen in the chains": sum(map(_jumps, records.chains.values())),
        **{f"Refusals in a {name}": len(waits) for name, waits in refusals(judge).items()},
    }


def refusals(judge):
    """The seconds that each took, by the kind of outage."""
    waits = {}
    for episode in judge.ledgers.episodes:
        if episode.outage:
            refused = (it for it in judge.during(episode) if it.heard is Heard.STORE_DOWN)
            waits.setdefault(episode.name, []).extend(it.ended - it.sent for it in refused)
    return waits


def _jumps(lines):
    times = (datetime.fromisoformat(json.loads(line)["time"]) for line in lines)
    return sum(abs(later - earlier) > _JUMP for earlier, later in pairwise(times))
