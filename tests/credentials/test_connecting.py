import asyncio
import json
import re

import httpx2
import pytest

from tallygate.core.errors import Refusal
from tests.support.gateway import bearer

pytestmark = pytest.mark.anyio


@pytest.fixture
def crm(team, provider):
    return team.server(provider.auth("oauth", scopes=["contacts"]))


@pytest.fixture
def browser(gateway):
    with httpx2.Client(base_url=gateway.url, trust_env=False, verify=False) as browser:
        yield browser


def consent(browser, key):
    """Fills in the form and agrees at the provider. Gives the address that the provider sends back to."""
    to_provider = browser.post("/connect/crm", data={"key": key})
    assert to_provider.status_code == 303, to_provider.text
    return browser.get(to_provider.headers["location"]).headers["location"]


def connect(browser, key):
    assert "crm is connected" in browser.get(consent(browser, key)).text


async def refusal_of(team, target, user="alice"):
    with pytest.raises(Refusal) as refusal:
        await team.lease(target, user, team.another_worker())
    return refusal.value


async def test_the_refusal_leads_to_a_page_that_connects_the_account(team, gateway, provider, crm, browser):
    link = re.search(r"http://[^)]+", str(await refusal_of(team, crm)))[0]
    assert 'name="key"' in browser.get(link).text
    connect(browser, team.key("alice"))
    assert await team.token(crm) == provider.issued[0]
    assert (await refusal_of(team, crm, "bob")).code == "not_connected"
    assert (await refusal_of(team, crm, None)).code == "user_required"
    assert len(gateway.events(team.name, "connection.create")) == 1
    on_record = json.dumps(gateway.events(team.name, "connection.create")) + gateway.log()
    assert not any(text in on_record for text in ("alice", *provider.issued, *provider.refresh_tokens))


async def test_a_state_works_once_and_only_for_its_server(team, provider, crm, browser):
    team.server(provider.auth("oauth"), name="other")
    back = consent(browser, team.key("alice"))
    wrong = [back[:-4], back.replace("/crm/", "/other/"), back.replace(team.name, "nobody")]
    assert [browser.get(url).status_code for url in (*wrong, back, back)] == [400, 400, 400, 200, 400]
    assert len(provider.requests) == 1


async def test_a_providers_refusal_is_named_only_in_standard_words(team, crm, browser):
    for error, is_shown in (("invalid_scope", True), ("call_this_number", False)):
        back = httpx2.URL(consent(browser, team.key("alice")))
        page = browser.get(back.copy_remove_param("code").copy_add_param("error", error))
        assert (page.status_code, error in page.text) == (403, is_shown)


async def test_a_sign_in_that_is_passed_on_attaches_nothing(team, gateway, provider, crm, browser):
    back = consent(browser, team.key("mallory"))
    browser.cookies.clear()
    assert "another browser" in browser.get(back).text
    assert provider.requests == []
    assert gateway.events(team.name, "connection.create")[0]["reasons"] == ["wrong_browser"]
    from_elsewhere = {"sec-fetch-site": "same-site"}
    assert (
        browser.post("/connect/crm", data={"key": team.key("mallory")}, headers=from_elsewhere).status_code
        == 403
    )


async def test_an_application_confirms_with_the_credential_of_the_user_who_began(team, gateway, crm, browser):
    alice, bob = bearer(team.key("alice")), bearer(team.key("bob"))
    page = gateway.http.post("/connections/crm", headers=alice).json()["authorize_url"]
    code = re.search("<code>(.*)</code>", browser.get(page, follow_redirects=True).text)[1]
    assert (await refusal_of(team, crm)).code == "not_connected"
    tries = [(bob, code), (alice, "0" * 20), (alice, code), (alice, code)]
    answers = [gateway.http.post("/connections/crm/confirm", headers=h, json={"code": c}) for h, c in tries]
    assert [answer.status_code for answer in answers] == [400, 400, 200, 400]
    listed = [gateway.http.get("/connections", headers=user).json()["items"] for user in (alice, bob)]
    assert [bool(item["connected_at"]) for [item] in listed] == [True, False]
    stranger = bearer(gateway.key(gateway.tenant(), "mcp", users=["alice"]))
    assert gateway.http.delete("/connections/crm", headers=stranger).status_code == 404


async def test_a_run_token_cannot_change_a_connection(team, gateway, crm):
    run = gateway.http.post("/runs", headers=bearer(team.key("alice")), json={"input": "hello"}).json()
    for method in ("POST", "DELETE"):
        assert (
            gateway.http.request(method, "/connections/crm", headers=bearer(run["token"])).status_code == 403
        )


async def test_ten_calls_at_expiry_make_one_refresh_and_keep_the_rotated_token(
    team, provider, crm, browser, later
):
    connect(browser, team.key("alice"))
    workers = [team.another_worker() for _ in range(3)]
    principals = {(await team.lease(crm, broker=worker)).principal for worker in workers}
    for refreshes in (1, 2):
        later(3600)
        leases = await asyncio.gather(*(team.lease(crm, broker=workers[n % 3]) for n in range(10)))
        assert {lease.headers["Authorization"] for lease in leases} == {f"Bearer {provider.issued[-1]}"}
        assert {lease.principal for lease in leases} == principals
        assert len(provider.grants("refresh_token")) == refreshes


async def test_a_caller_who_leaves_does_not_lose_the_rotated_token(team, provider, crm, browser, later):
    connect(browser, team.key("alice"))
    later(3600)
    call = asyncio.create_task(team.lease(crm))
    while not provider.grants("refresh_token"):
        await asyncio.sleep(0.005)
    call.cancel()
    assert await team.token(crm, broker=team.another_worker()) == provider.issued[1]


async def test_a_connection_that_the_provider_ended_is_forgotten(
    team, gateway, provider, crm, browser, later
):
    connect(browser, team.key("alice"))
    provider.refresh_tokens.clear()
    later(3600)
    assert [(await refusal_of(team, crm)).code for _ in range(2)] == ["not_connected"] * 2
    assert len(provider.grants("refresh_token")) == len(gateway.events(team.name, "connection.lapse")) == 1


async def test_tokens_do_not_follow_a_server_to_a_new_address(team, provider, crm, browser):
    connect(browser, team.key("alice"))
    assert await team.token(
        team.server(provider.auth("oauth", scopes=["contacts"], client_secret="fake-new"))
    )
    moved = team.server(provider.auth("oauth", scopes=["contacts"]), url=f"{provider.url}/elsewhere")
    assert (await refusal_of(team, moved)).code == "not_connected"


async def test_definitions_are_read_only_with_the_connection_that_is_named(team, provider, crm, browser):
    connect(browser, team.key("alice"))
    assert (await team.broker.lease(crm, None, "tools/list", None)).headers == {}
    named = team.server(provider.auth("oauth", scopes=["contacts"], review_as="alice"))
    assert (
        provider.issued[0]
        in (await team.broker.lease(named, None, "tools/list", None)).headers["Authorization"]
    )


async def test_a_user_or_the_operator_disconnects(team, gateway, provider, crm, browser):
    alice = team.key("alice")
    connect(browser, alice)
    connect(browser, team.key("bob"))
    by_user = gateway.http.delete("/connections/crm", headers=bearer(alice)).json()
    by_operator = gateway.cli("secret", "disconnect", f"{team.name}/crm", "--user", "bob")
    assert by_user == by_operator == {"revoked_at_provider": True}
    assert set(provider.revoked) == provider.refresh_tokens
    assert {(await refusal_of(team, crm, user)).code for user in ("alice", "bob")} == {"not_connected"}
