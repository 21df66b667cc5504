from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from tallygate.console.tables import sessions
from tallygate.core.callers import SYSTEM
from tallygate.core.decisions import Verdict
from tests.approvals.asking import Agent
from tests.support.admin import Api
from tests.support.workers import wait_out_the_caches


def areas(person):
    return {
        name
        for name in ("overview", "audit", "keys", "tenants", "approvals/unknown")
        if person.get(name).is_success
    }


def test_a_link_survives_previews_and_works_once(gateway, visitor):
    tenant = gateway.tenant()
    link = gateway.cli("console", tenant, "--role", "auditor")["url"]
    previews = [visitor().get(link), visitor().head(link)]
    assert [(page.status_code, "set-cookie" in page.headers) for page in previews] == [(200, False)] * 2
    with ThreadPoolExecutor(4) as threads:
        tries = list(threads.map(lambda person: person.post(link), [visitor() for _ in range(4)]))
    assert sorted(page.status_code for page in tries) == [200, 401, 401, 401]
    assert "has been used" in visitor().get(link).text
    assert [event["detail"] for event in gateway.events(tenant, "console.sign_in")] == [
        {"roles": ["auditor"]}
    ]


def test_the_command_says_what_is_missing(gateway):
    for arguments, said in [
        (["--role", "admin"], "needs no tenant"),
        ([gateway.tenant(), "--role", "user"], "--user"),
    ]:
        done = gateway.run("console", *arguments)
        assert (done.returncode, said in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        ("operator", {"overview", "audit", "keys", "tenants", "approvals/unknown"}),
        ("admin", {"overview", "keys"}),
        ("approver", {"approvals/unknown"}),
        ("auditor", {"audit"}),
        ("user", set()),
    ],
)
def test_each_role_opens_its_own_pages(gateway, sign_in, role, expected):
    assert areas(sign_in(gateway.tenant(), role, user="kim")) == expected


def test_a_user_sees_and_answers_only_their_own_confirmations(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant())
    hers, review = agent.ask(Verdict.CONFIRM).id, agent.ask(tool="other").id
    his = agent.ask(Verdict.CONFIRM, caller=agent.caller("bob")).id
    ann = sign_in(agent.tenant, "user", user="ann")
    assert [asked in ann.read("approvals") for asked in (hers, review, his)] == [True, False, False]
    answers = [ann.submit(f"approvals/{asked}", answer="approve") for asked in (hers, review, his)]
    assert [page.status_code for page in answers] == [200, 404, 404]
    as_reviewer = sign_in(agent.tenant, "approver", user="ann")
    assert as_reviewer.submit(f"approvals/{review}", answer="approve").status_code == 403


def test_two_links_are_one_voice(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant())
    address = f"approvals/{agent.ask(quorum=2).id}"
    people = [sign_in(agent.tenant, "approver", user=name) for name in ("kim", "kim", "lee")]
    assert [person.submit(address, answer="approve").status_code for person in people] == [200, 409, 200]


def test_the_operators_key_is_one_voice_of_a_quorum(gateway, visitor):
    agent = Agent(gateway, gateway.tenant())
    asked = agent.ask(quorum=2).id
    operator = visitor().enter("sign-in", key=gateway.key(SYSTEM, "admin"))
    operator.submit(f"approvals/{asked}?tenant={agent.tenant}", answer="approve").raise_for_status()
    assert agent.approver("kim").approve(asked)["status"] == "granted"


def test_a_review_link_leads_the_operator_to_its_tenant(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant())
    page = sign_in(gateway.tenant(), "operator").get(f"{gateway.url}/review/{agent.ask().id}")
    assert (page.url.params["tenant"], "Refund 25 to order A-17" in page.text) == (agent.tenant, True)


def test_a_form_needs_its_sessions_token_and_this_site(gateway, sign_in):
    tenant = gateway.tenant()
    admin, other = sign_in(tenant, "admin"), sign_in(tenant, "admin")
    for token, headers in [
        ("", {}),
        (other.csrf, {}),
        (admin.csrf, {"sec-fetch-site": "same-site"}),
        (admin.csrf, {"origin": "http://127.0.0.1:1"}),
    ]:
        assert (
            admin.post("keys/new", data={"csrf": token, "scopes": "mcp"}, headers=headers).status_code == 403
        )
    assert (gateway.events(tenant, "key.create"), len(gateway.events(tenant, "console"))) == ([], 4)


def test_cookies_and_headers_are_strict(gateway, visitor):
    key = gateway.key(gateway.tenant(), "admin")
    form, behind_tls = {"key": key, "next": "//elsewhere.example"}, {"x-forwarded-proto": "https"}
    reply = visitor().post("sign-in", data=form, headers=behind_tls, follow_redirects=False)
    assert reply.headers["location"] == "/console"
    for cookie in reply.headers.get_list("set-cookie"):
        assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))
    policy = visitor().get("nowhere").headers["content-security-policy"]
    assert ("frame-ancestors 'none'" in policy, "unsafe" in policy) == (True, False)
    with gateway.installation.database.connect() as connection:
        assert key not in str(connection.execute(select(sessions)).all())


def test_an_agents_key_does_not_sign_in(gateway, visitor):
    assert visitor().post("sign-in", data={"key": gateway.key(gateway.tenant())}).status_code == 403
    assert visitor().post("sign-in", data={"key": "密钥"}).status_code == 401


def test_each_way_of_ending_a_session(gateway, visitor, sign_in):
    tenant = gateway.tenant()
    key = gateway.new_key(tenant, "admin")
    leaver, ended, erased, expired = (sign_in(tenant, "admin", user=name) for name in "abcd")
    by_key, copy = visitor().enter("sign-in", key=key.key), visitor()
    copy.cookies = leaver.cookies
    ids = [event["resource"] for event in gateway.events(tenant, "console.sign_in")]
    assert all(person.get("keys").is_success for person in (copy, ended, erased, expired, by_key))

    leaver.submit("sign-out")
    by_key.submit(f"sessions/{ids[1]}/end")
    Api(gateway, key.key).ok("POST", "/erasures", {"user": "c"})
    with gateway.installation.database.transaction(tenant) as tx:
        tx.connection.execute(update(sessions).filter_by(id=ids[3]).values(expires_at=tx.now))
    by_key.submit(f"keys/{key.id}/revoke")
    wait_out_the_caches()
    assert [person.get("keys").status_code for person in (copy, ended, erased, expired, by_key)] == [401] * 5
