"""Limits whose effect no answer shows at its exact figure, tried on the function that holds them."""

import asyncio
import json
import os
import textwrap
from contextlib import suppress

from tallygate import sandbox
from tallygate.approvals import chats
from tallygate.approvals.tables import approvals
from tallygate.assurance.exposure.samples import arguments_for
from tallygate.browser import driver
from tallygate.browser.window import Reply
from tallygate.config.loader import checked
from tallygate.config.sandbox import Sandbox
from tallygate.core.errors import Refusal
from tallygate.demo.tickets import NewTicket
from tallygate.evals import datasets
from tallygate.guard.judge import question
from tallygate.inspection.judge import judge_skill
from tallygate.registry import Artifact, Kind
from tallygate.registry.differences import marked_lines
from tallygate.registry.monitoring import mark_drifted
from tallygate.supply.licenses import as_spdx
from tallygate.supply.readers.folders import gather
from tallygate.threats.results import Results
from tallygate.upstreams.mcp import Request
from tallygate.upstreams.mcp.protocol import RpcError
from tallygate.upstreams.mcp.rounds import complete
from tests.approvals.asking import Agent
from tests.isolation.cases import registry
from tests.limits.probes import crowded, names, once, requiring, saved
from tests.limits.rows.reviews import nested_schema


def rounds(_, n):
    results = [{"resultType": "input_required", "requestState": "a"}] * (n - 1) + [{"content": []}]

    async def send(_request):
        return results.pop(0)

    try:
        return asyncio.run(complete(Request("tools/call", {}), send)) == {"content": []}
    except RpcError:
        return False


def _an_agent(party):
    return Agent(party.gateway, party.name)


def asking(party, n):
    return once(_an_agent, party).ask(tool=f"n{n}").status == "pending"


def is_matched(_, n):
    """Each old line costs a step, and another for each of its copies among the new."""
    middle = names(101) * (2 * n - 1)
    return "-n0" not in marked_lines(["a", *middle, "b"], ["c", *middle, "d"], context=0)


def last_drift(party, n):
    artifact = Artifact(party.name, Kind.REMOTE_AGENT, registry.an_artifact(party))
    with party.gateway.installation.database.transaction(party.name) as tx:
        return [mark_drifted(tx, artifact, "its card", mark, hold=False) for mark in names(n)][-1]


def sampled(schema):
    return arguments_for(schema, (), lambda _: (), 0)


def has_a_value_of(_, n):
    with suppress(Refusal):
        return sampled(requiring(a={"type": "string", "minLength": n}))
    return False


async def says_safe(_):
    return {"content": {"text": "SAFE"}}


def inputs(paths):
    def probe(_, n):
        job = sandbox.Job(["true"], inputs=dict.fromkeys(paths(n), b""))
        return asyncio.run(sandbox.run(Sandbox(), job)).status == 0

    return probe


def _of_size(party, name, n):
    os.truncate(path := saved(party, name, ""), n)
    return path


def sparse(read):
    return lambda party, n: bool(read(_of_size(party, "a.csv", n)))


def project_of_size(party, n):
    whole, rest = divmod(n, 2**25)
    files = [_of_size(party, f"{number}.py", size) for number, size in enumerate([2**25] * whole + [rest])]
    return bool(gather(files[0].parent))


def junit_of_size(party, n):
    path = saved(party, "a.xml", '<testsuite><testcase classname="a" name="b"/></testsuite>'.ljust(n))
    try:
        return Results().read(path) is None
    finally:
        path.unlink()


PROBES = {
    "approvals: Pending for one credential, over all its runs": crowded(
        approvals, "id", asking, asker="another"
    ),
    "approvals: A chat message": lambda _, n: len(chats._inert(textwrap.wrap("a" * (n - 9), 280))) == n,
    "approvals: A line of a chat message": lambda _, n: chats._inert(["a" * n]) == "a" * n,
    "browser: A snapshot": lambda _, n: "left out" not in str(driver.result(Reply("a" * n, [], False))),
    "demo: A ticket": lambda _, n: checked(NewTicket, {"text": "a" * n}),
    "evals: A file": sparse(datasets.read_text),
    "exposure: Nesting of an input schema": lambda _, n: sampled(nested_schema(n)),
    "exposure: Places in an input schema": lambda _, n: sampled(
        requiring(**{name: {"type": "string"} for name in names(n - 1)})
    ),
    "exposure: A value that a schema demands": has_a_value_of,
    "guard: Text that the judge reads": lambda _, n: "a" * n in json.dumps(question("{fence}", "a" * n)),
    "registry: Different drifts recorded for a version": last_drift,
    "registry: Steps spent on a diff, for each line of the two versions": is_matched,
    "sandbox: Input files": inputs(lambda n: names(n)),
    "sandbox: Folders in an input's path, with the file": inputs(lambda n: ["/".join("a" * n)]),
    "scanning: Questions to the judge, for one definition or skill": lambda _, n: (
        not asyncio.run(judge_skill(says_safe, dict.fromkeys(names(n), b"a")))
    ),
    "supply-chain: A project's dependency and script files together": project_of_size,
    "supply-chain: A licence expression": lambda _, n: bool(as_spdx("LicenseRef-".ljust(n, "a"))),
    "threat-model: A JUnit file": junit_of_size,
    "tools: Rounds of one request": rounds,
}
