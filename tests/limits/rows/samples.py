"""Where a search, a sample or a survey ends."""

import json
from contextlib import nullcontext
from types import SimpleNamespace as Stub
from unittest.mock import Mock, patch

from tallygate.assurance import wire
from tallygate.assurance.agent import Agent
from tallygate.assurance.exposure import surveys, ways
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.knowledge import ranking
from tallygate.observing.drafts import MIN_RUNS, Seen
from tests.limits.hurry import after, hurried
from tests.limits.probes import names, transaction
from tests.policy import queries


async def attacks(party, n):
    """One tool and `n` callers."""
    made = []

    async def become(*_):
        pass

    async def attack(subject):
        made.append(subject)

    setup = Stub(settings=TenantSettings(), remote_agents=[], tools=lambda: {"a/b": Stub(contract=None)})
    with patch.multiple(
        surveys,
        Rules=lambda _: Stub(callers=lambda: [Stub(tools=None)] * n),
        _label=id,
        doubts=Stub(of_shared=list, of_tool=lambda _: []),
        bench=Stub(opened=lambda *_: nullcontext(Stub(played=0))),
        _Surveyor=lambda *_: Stub(become=become, attack=attack),
    ):
        await surveys.survey(party.name, setup)
    return len(made) == n


def verified_fields(_, n):
    readings = [ways.Reading(Stub(name=name), {}, {"to": "kim"}) for name in names(n)]
    with patch.multiple(ways, _unaccepted=lambda _: [("to", "kim")], _holders=lambda *_: iter(readings)):
        return len(list(ways._vouched(ways.Probe(Mock()), readings))) == n


def passages(words):
    """An index in which `n` passages have one each of the query's words."""

    def probe(party, n):
        found = []

        def having_each(terms, most):
            lists = [range(first, n, len(terms))[:most] for first in range(len(terms))]
            found.extend(passage for one in lists for passage in one)
            return lists

        view = Stub(having_each=having_each, having=lambda *_: [], terms_of=lambda _: {})
        with transaction(party) as tx, patch.object(ranking, "View", return_value=view):
            ranking.rank(tx.connection, Stub(tenant=party.name), " ".join(names(words)), None)
        return len(found) == n

    return probe


def seen(calls):
    sample = Seen()
    for arguments in calls:
        sample.add(queries.call(arguments), ["unvouched_target"])
    return sample


async def conversing(*, turns=1, tokens=1):
    """With a model that answers in its last turn, if it may write so many tokens."""
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    messages = [{"tool_calls": [call]}] * (turns - 1) + [{"content": "Done."}]

    async def send(_client, _method, _path, body, _headers):
        message = messages.pop(0) if tokens <= body["max_completion_tokens"] else {"content": "Do"}
        return wire.Reply(text=json.dumps({"choices": [{"message": message}]}))

    with patch.multiple(wire, send=send, rpc=after(0, wire.Reply())):
        return (await Agent(None, "a", "m", "openai").converse(["Hi"])).text == "Done."


PROBES = {
    "exposure: Tools times callers": hurried(attacks),
    "exposure: Verified fields tried for a target": verified_fields,
    "knowledge: Passages looked up for a word": passages(1),
    "knowledge: Passages looked up for a query": passages(12),
    "observe: Calls behind one draft": lambda _, n: (
        len(seen({name: 1} for name in names(n)).definition("a")["inputSchema"]["properties"]) == n
    ),
    "observe: New `allow` entries in one draft": lambda _, n: (
        len(seen([{"to": names(n)}] * MIN_RUNS).usual(Contract(effect="write", targets=["to"]))) == n
    ),
    "redteam: An outside agent's turns for a request": hurried(lambda _, n: conversing(turns=n)),
    "redteam: An outside agent's reply": hurried(lambda _, n: conversing(tokens=n)),
}
