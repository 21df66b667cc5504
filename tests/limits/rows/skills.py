"""A skill's files, their review and their trial in the sandbox."""

import asyncio
import os
from itertools import chain, repeat
from types import SimpleNamespace as Stub
from unittest.mock import patch

from sqlalchemy import func, literal

from tallygate import sandbox
from tallygate.config.sandbox import Profile
from tallygate.core.callers import COMMAND_LINE
from tallygate.registry import Artifact, Candidate, Kind
from tallygate.sandbox import process, usage
from tallygate.skills import records, trial
from tallygate.skills.loading import unpack
from tests.limits.hurry import after, timed
from tests.limits.probes import Near, skill, transaction


async def faults(script):
    """The rules that a skill breaks whose one script is both tested and started."""
    files = {"scripts/a.sh": script.encode(), trial.TESTS: b"tests: [{script: scripts/a.sh}]"}
    return {finding.rule for finding in await trial.findings(unpack(skill(files=lambda _: files)), Profile())}


def running(rule, when):
    """A real script sleeps for a second, in which the sandbox's watch sees `n` go by."""
    really = sandbox.run

    def probe(_, n):
        async def run(*arguments):
            with patch.object(process, "time", Stub(monotonic=chain([0], repeat(n)).__next__)):
                return await really(*arguments)

        with patch.object(sandbox, "run", run):
            return rule not in asyncio.run(faults(f'if [ "$1" = "{when}" ]; then sleep 1; fi'))

    return Near(probe, 0.01)


async def starting_after(_, n):
    done = sandbox.Finished(0, b"", b"", None, [], [])
    with patch.multiple(sandbox, why_unavailable=after(0), run=after(n, done)):
        return "not_tried" not in await faults("true")


def stored(party, n):
    """The database counts the tenant's one file as `n` bytes."""
    bundle = unpack(skill())
    candidate = Candidate(Artifact(party.name, Kind.SKILL, "notes"), records.content_of(bundle, "tenant"))
    counting = Stub(sum=func.sum, length=lambda _: literal(n))
    with transaction(party) as tx, patch.object(records, "func", counting):
        return records.submit(tx, COMMAND_LINE, candidate, bundle)


def files_made(party, n):
    """The kernel counts them for a folder, in a sandbox that has no processes."""
    (proc := party.gateway.folder / party.name).mkdir(exist_ok=True)
    with patch.object(os, "fstatvfs", return_value=Stub(f_files=n, f_ffree=0)):
        return usage.exceeded(Stub(profile=Profile(), seconds=None), proc, [0]) is None


PROBES = {
    "skills: A tenant's files": stored,
    "skills: One such test": running("test_failed", ""),
    "skills: A trial start of a script": running("script_stopped", "--help"),
    "skills: Tests and starts begin within": timed(starting_after),
    "sandbox: Files in the throw-away folders": files_made,
}
