"""A short fault run on each database, and proof that each check can fail, on that run's own evidence."""

import copy
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from benchmarks.faults import exercise, host
from benchmarks.faults.evidence import Evidence, Heard
from benchmarks.faults.judge import Judge
from benchmarks.faults.upstreams import WRITES
from tests.support import needs

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

#: Each outage just outlasts the gateway's patience.
SHORT = ("--kills", "5", "--outage", "5")
#: A few kills may all miss these moments.
BY_CHANCE = ("Kills with", "Writes taken over", "Holds taken over")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def evidence(request, tmp_path_factory):
    if not host.libfaketime():
        needs.missing("libfaketime is not installed")
    if request.param == "postgresql":
        needs.program("pg_config")
    isolate = [needs.program("unshare"), "--map-root-user", "--net", "--mount", "true"]
    if subprocess.run(isolate, capture_output=True, check=False).returncode:
        needs.missing("mount namespaces are not allowed here")
    file = tmp_path_factory.mktemp("faults") / "evidence.json"
    command = [sys.executable, "-m", "benchmarks.faults", "--database", request.param, "--evidence", file]
    done = subprocess.run(
        [*command, *SHORT], cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )
    assert file.exists(), done.stdout + done.stderr
    return msgspec.json.decode(file.read_bytes(), type=Evidence)


def breached(evidence):
    return {title: found for title, found in Judge(evidence).breaches().items() if found}


def test_nothing_is_breached(evidence):
    """How soon a refusal comes is the full run's to say: a busy machine would decide it here."""
    assert {title: found for title, found in breached(evidence).items() if "later than" not in title} == {}


def test_the_checks_were_exercised(evidence):
    counts = exercise.counts(Judge(evidence))
    assert [title for title, count in counts.items() if not (count or title.startswith(BY_CHANCE))] == []
    assert {write.tool for write in evidence.ledgers.writes} == WRITES.keys()


def acknowledged(ledgers, kind):
    return next(it for it in ledgers.exchanges if it.kind == kind and it.heard is Heard.DONE)


def in_a_stall(ledgers, heard, seconds):
    stall = next(episode for episode in ledgers.episodes if episode.name == "stalled database")
    stall.began -= 1000
    stall.ended = stall.began + 10
    times = {"sent": stall.began, "ended": stall.began + seconds}
    ledgers.exchanges.append(replace(acknowledged(ledgers, "look"), heard=heard, **times))


def acknowledge_the_unknown(kind):
    def doctor(ledgers, records):
        ledgers.exchanges.append(replace(acknowledged(ledgers, "chat"), kind=kind, ref="new", receipt="new"))

    return pytest.param(doctor, "Acknowledged", id=f"unknown {kind}")


def write_twice(ledgers, records):
    ledgers.writes.append(next(write for write in ledgers.writes if write.tool == "ship"))


def write_unseen(ledgers, records):
    ledgers.writes.append(replace(ledgers.writes[0], tool="append", ref="new", operation="op_new"))


def write_although_denied(ledgers, records):
    acknowledged(ledgers, "append").heard = Heard.DENIED


def bill_unseen(ledgers, records):
    ledgers.bills.append(replace(ledgers.bills[0], ref="new", user="new", cost=0))


def refund_twice(ledgers, records):
    ledgers.writes.append(next(write for write in ledgers.writes if write.tool == "refund"))


def spend_twice(ledgers, records):
    for lines in records.chains.values():
        lines += [line for line in lines if '"approval.spend"' in line]


def bill_more(ledgers, records):
    bill = next(bill for bill in ledgers.bills if bill.user)
    bill.cost = ledgers.caps[f"{bill.tenant}/*"] + 1


def charge_more(ledgers, records):
    records.usage[0].cost = ledgers.caps[records.usage[0].tenant] + 1


def edit_an_event(ledgers, records):
    lines = records.chains[ledgers.writes[0].tenant]
    lines[5] = lines[5].replace('"time":"2', '"time":"1')


def refuse_late(ledgers, records):
    in_a_stall(ledgers, Heard.STORE_DOWN, 5.1)


def serve_blind(ledgers, records):
    in_a_stall(ledgers, Heard.DONE, 1)


def bury_alive(ledgers, records):
    call = acknowledged(ledgers, "chat").receipt
    next(row for row in records.usage if row.id == call).status = "abandoned"


def crash(ledgers, records):
    acknowledged(ledgers, "chat").heard = Heard.CRASH


def stay_down(ledgers, records):
    ledgers.episodes[0].recovered = False


def leave_a_hold(ledgers, records):
    records.unfinished.append("call_new")


@pytest.mark.parametrize(
    ("doctor", "check"),
    [
        *map(acknowledge_the_unknown, ("chat", "stream", "look", "ship", "approve", "run", "checkpoint")),
        (write_twice, "Duplicate"),
        (write_unseen, "Effects without"),
        (write_although_denied, "Effects without"),
        (bill_unseen, "Effects without"),
        (refund_twice, "Approvals"),
        (spend_twice, "Approvals"),
        (bill_more, "Caps"),
        (charge_more, "Caps"),
        (edit_an_event, "Chains"),
        (refuse_late, "Refusals later"),
        (serve_blind, "Requests served"),
        (bury_alive, "Live calls"),
        (crash, "Internal"),
        (stay_down, "Faults not recovered"),
        (leave_a_hold, "Faults not recovered"),
    ],
)
def test_doctored_evidence_fails_its_check(evidence, doctor, check):
    doctored = copy.deepcopy(evidence)
    doctor(doctored.ledgers, doctored.records)
    before = breached(evidence)
    assert [
        title
        for title, found in breached(doctored).items()
        if title.startswith(check) and found != before.get(title)
    ]
