"""Who may answer, and what they are shown."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from tallygate.core.callers import COMMAND_LINE
from tallygate.core.decisions import Verdict
from tallygate.core.errors import Forbidden, NotFound
from tallygate.identity import keys
from tallygate.store import Payloads, let_workers_catch_up
from tests.approvals.asking import ARGUMENTS, Agent
from tests.support.admin import Api
from tests.support.loopback import serving


def test_the_package_says_who_asks_for_what_and_what_has_changed(agent):
    first = agent.ask().id
    to = "https://shop.example@evil.example/" + "x" * 5000
    shown = agent.approver("bob").show(agent.ask(arguments={"to": to}, resource_version="2").id)

    assert shown["title"] == "Refund 25 to order A-17"
    assert (shown["user"], shown["agent"], shown["run"]) == ("ann", "helper", "run_1")
    assert shown["arguments"] == ARGUMENTS | {"to": to}
    assert [fact["value"] for fact in shown["key_arguments"]] == ["25 EUR", to, "evil.example"]
    assert {"name": "state", "value": "paid"} in shown["resource"]
    assert shown["origins"][0]["source"] == "a result of mail/read"
    assert "neither the user" in shown["risks"][0]["text"]
    assert (shown["reversible"], shown["decisions"]) == (False, ["approve", "reject"])
    assert shown["earlier"]["id"] == first
    changes = [(change["before"], change["after"]) for change in shown["earlier"]["differences"]]
    assert changes == [(ARGUMENTS["to"], to), ("1", "2")]


def test_awkward_arguments_are_shown_whole_and_lists_have_pages(agent):
    deep = "end"
    for _ in range(190):
        deep = [deep]
    odd = {"deep": deep, "large": 10**30, "nul": "a\0b", "long": "x" * 5 * 2**20}
    asked = [agent.ask(arguments=odd, tool=name).id for name in "abc"]
    approver = agent.approver()
    first = approver.ok("GET", "/approvals")
    second = approver.ok("GET", "/approvals", params={"cursor": first["next"]})
    assert sorted(item["id"] for item in first["items"] + second["items"]) == sorted(asked)
    assert (second["items"][0]["arguments"], second["next"]) == (ARGUMENTS | odd, None)


@pytest.mark.parametrize("verdict", [Verdict.CONFIRM, Verdict.HUMAN])
def test_the_credential_that_asked_cannot_answer(agent, verdict):
    path = f"/approvals/{agent.ask(verdict).id}/approve"
    for headers in ({}, {"x-tallygate-user": "ann"}, {"x-tallygate-user": "bob"}):
        assert agent.api.refused("POST", path, headers=headers) == (403, "self_approval")
    token = agent.api.ok("POST", "/runs", {"input": "Refund it."})["token"]
    assert Api(agent.gateway, token).refused("POST", path) == (403, "missing_scope")
    assert agent.ask(verdict).status == "pending"
    assert ["self_approval"] in [event["reasons"] for event in agent.gateway.events(agent.tenant, "api")]


def test_a_user_confirms_but_never_reviews_their_own_call(agent):
    review, confirmation = agent.ask().id, agent.ask(Verdict.CONFIRM, tool="other").id
    for own in (agent.approver("ann"), agent.approver("ann", "bob")):
        assert own.refused("POST", f"/approvals/{review}/approve") == (403, "self_approval")
        assert own.show(review)["decisions"] == []
    assert agent.approver("ann").approve(confirmation)["status"] == "granted"


def test_a_user_who_is_no_reviewer_has_only_their_own_confirmations(new_agent):
    agent = new_agent(reviewers=["bob"])
    hidden = [agent.ask().id, agent.ask(Verdict.CONFIRM, caller=agent.caller("eve")).id]
    own, ann = agent.ask(Verdict.CONFIRM, resource_version="2").id, agent.approver("ann")
    assert (ann.waiting(), agent.approver("ann", "eve").waiting()) == ([own], [])
    assert len(agent.approver("bob").waiting()) == 3
    for request in hidden:
        assert ann.refused("POST", f"/approvals/{request}/approve") == (404, "approval_not_found")
    assert ann.approve(own)["earlier"] is None


def test_a_sign_in_confirms_only_through_a_client_for_staff(gateway):
    key = ec.generate_private_key(ec.SECP256R1())

    async def published(_request):
        return web.json_response(
            {"keys": [ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}]}
        )

    def signed_in(user, **claims):
        usual = {"iss": url, "sub": user, "aud": "review", "azp": "console", "exp": time.time() + 600}
        return Api(gateway, jwt.encode(usual | claims, key, "ES256", {"kid": "1"}))

    app = web.Application()
    app.router.add_get("/keys", published)
    with serving(app) as url:
        staff = {"audience": "review", "clients": ["console"], "roles": {"approve": {"group": "leads"}}}
        oidc = {"issuer": url, "jwks_url": f"{url}/keys", "audience": "hub", "staff": staff}
        agent = Agent(gateway, gateway.tenant(oidc=oidc, allow_networks=["127.0.0.1/32"]))
        let_workers_catch_up()
        review, own = agent.ask().id, agent.ask(Verdict.CONFIRM, tool="other").id

        for claims in ({}, {"scope": "approve"}):
            held_by_an_agent = signed_in("ann", aud="hub", azp="editor", **claims)
            assert held_by_an_agent.refused("POST", f"/approvals/{own}/approve") == (403, "missing_scope")
        assert signed_in("eve").refused("POST", f"/approvals/{own}/approve")[0] == 404
        assert [item["id"] for item in signed_in("ann").ok("GET", "/approvals")["items"]] == [own]
        assert signed_in("ann").ok("POST", f"/approvals/{own}/approve")["status"] == "granted"
        assert signed_in("ann", group="leads").refused("POST", f"/approvals/{review}/approve")[0] == 403
        assert (
            signed_in("bob", group="leads").ok("POST", f"/approvals/{review}/approve")["status"] == "granted"
        )
    assert agent.spend(review)


def test_a_quorum_counts_people(agent):
    asked, shared = agent.ask(quorum=3).id, agent.approver("cy", "dee")
    path = f"/approvals/{asked}/approve"
    assert agent.approver("bob").approve(asked, {"reason": "Checked the order."})["status"] == "pending"
    assert agent.approver("bob").refused("POST", path) == (409, "already_answered")
    shared.ok("POST", path, headers={"x-tallygate-user": "cy"})
    assert shared.refused("POST", path, headers={"x-tallygate-user": "dee"}) == (409, "already_answered")
    assert agent.ask(quorum=3).status == "pending"
    answers = agent.approver("dee").approve(asked)["answers"]
    assert [(a["user"], a["reason"]) for a in answers] == [
        ("bob", "Checked the order."),
        ("cy", None),
        ("dee", None),
    ]
    assert agent.ask(quorum=3).status == "granted"


def test_racing_reviewers_give_one_result(agent):
    asked = agent.ask().id
    racers = [(agent.approver(), f"/approvals/{asked}/{choice}") for choice in ("approve", "reject") * 4]
    with ThreadPoolExecutor(len(racers)) as pool:
        replies = list(pool.map(lambda racer: racer[0].send("POST", racer[1]), racers))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    assert [agent.ask().status] == [reply.json()["status"] for reply in replies if reply.is_success]
    assert len(agent.steps()) == 2


def test_the_grant_of_a_revoked_key_no_longer_counts(agent):
    asked, approver = agent.ask().id, agent.approver("bob")
    approver.approve(asked)
    with agent.transaction() as tx:
        keys.revoke(tx, COMMAND_LINE, approver.id)
    assert (agent.ask()[:2], agent.spend(asked)) == (("pending", asked), False)
    agent.approver("bob").approve(asked)
    assert agent.spend(asked)


def test_what_was_erased_can_only_be_rejected(agent):
    asked, approver = agent.ask().id, agent.approver()
    payloads = Payloads(agent.installation.database, agent.installation.vault)
    with agent.transaction() as tx:
        payloads.erase(tx, agent.caller().actor.user)
    assert approver.refused("POST", f"/approvals/{asked}/approve") == (409, "approval_erased")
    assert approver.reject(asked)["arguments"] == {}


def test_a_yes_from_the_client_counts_only_where_the_tenant_allows_it(agent, new_agent):
    asked = agent.ask(Verdict.CONFIRM).id
    question = asyncio.run(agent.approvals.question(agent.caller(), asked))
    assert (question.in_form, question.url) == (False, f"{agent.gateway.url}/review/{asked}")
    with pytest.raises(Forbidden):
        agent.in_client(asked, True)
    assert agent.in_client(asked, False) == "pending"

    trusting = new_agent(confirm_in_client=True)
    asked, review = trusting.ask(Verdict.CONFIRM).id, trusting.ask(tool="other").id
    too_long = trusting.ask(Verdict.CONFIRM, arguments={"note": "x" * 5000}).id
    assert "amount: 25 EUR" in asyncio.run(trusting.approvals.question(trusting.caller(), asked)).text
    assert asyncio.run(trusting.approvals.question(trusting.caller(), review)) is None
    for request in (review, too_long):
        with pytest.raises(Forbidden):
            trusting.in_client(request, True)
    with pytest.raises(NotFound):
        trusting.in_client(asked, True, trusting.caller(run="run_2"))
    assert trusting.in_client(trusting.ask(Verdict.CONFIRM, tool="third").id, False) == "rejected"
    assert (trusting.in_client(asked, True), trusting.spend(asked)) == ("granted", True)


def test_the_operator_answers_from_the_command_line(agent):
    gateway, asked = agent.gateway, agent.ask(arguments={"order": "\x1b[2J\u202e"}).id
    assert [item["id"] for item in gateway.cli("approval", "list", "--tenant", agent.tenant)["items"]] == [
        asked
    ]
    shown = gateway.run("approval", "show", asked).stdout
    assert "Refund 25 to order [U+001B][2J[U+202E]" in shown
    assert "\x1b" not in shown
    assert gateway.cli("approval", "approve", f"{gateway.url}/review/{asked}")["status"] == "granted"
    late = gateway.run("approval", "reject", asked)
    assert (late.returncode, late.stderr) == (1, "error: this request is granted\n")
