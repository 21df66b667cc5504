"""Signing in with the real `oidc-provider`."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tallygate.app import identity
from tallygate.app.worker import Worker
from tallygate.core.callers import Scope
from tallygate.core.errors import Refusal
from tallygate.store import let_workers_catch_up
from tests.support.gateway import Gateway, bearer
from tests.support.oidc import served_issuer

REVIEW = "urn:tallygate:review"
CALLBACK = "http://127.0.0.1/done"


@pytest.fixture(scope="module")
def issuer():
    with served_issuer() as url:
        yield url


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, issuer):
    staff = {"audience": REVIEW, "clients": ["console"], "roles": {"approve": {"groups": "reviewers"}}}
    config = {"tenants": {"acme": {"oidc": {"issuer": issuer, "staff": staff}}}}
    with Gateway(tmp_path_factory.mktemp("provider"), config) as served:
        yield served.start()


@pytest.fixture
async def admit(gateway):
    """The admission that every route uses, on the served gateway's store."""
    worker = Worker(gateway.installation, gateway.url)
    admission = identity.assemble(worker)
    async with worker.running(None):
        yield lambda token, scope: admission.admit({b"authorization": f"Bearer {token}".encode()}, scope)


def token_of(issuer, client, **form):
    with httpx2.Client(trust_env=False) as http:
        return http.post(f"{issuer}/token", auth=(client, "fake"), data=form).raise_for_status().json()


def sign_in(issuer, user, resource):
    asked = {"client_id": "console", "response_type": "code", "redirect_uri": CALLBACK, "login_hint": user}
    url = httpx2.URL(f"{issuer}/auth", params=asked | {"scope": "openid mcp approve", "resource": resource})
    with httpx2.Client(trust_env=False) as browser:
        while not str(url).startswith(CALLBACK):
            url = browser.get(url).next_request.url
    code = url.params["code"]
    return token_of(issuer, "console", grant_type="authorization_code", code=code, redirect_uri=CALLBACK)


@pytest.mark.anyio
@pytest.mark.parametrize("among_others", [False, True])
async def test_an_mcp_client_finds_the_provider_and_signs_its_user_in(gateway, issuer, among_others):
    if among_others:
        gateway.tenant(oidc={"issuer": f"{issuer}/another"})
        let_workers_catch_up()
    visits = []

    async def browse(url):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(url)

    async def open_url(url):
        visits.append(asyncio.create_task(browse(url)))

    url = f"{gateway.url}/mcp{'?tenant=acme' if among_others else ''}"
    async with (
        httpx2.AsyncClient(auth=BrowserAuth("Test client", open_url=open_url), trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        assert (await client.list_tools()).tools == []
    assert len(await asyncio.gather(*visits)) == 1


@pytest.mark.anyio
async def test_a_reviewer_approves_only_with_a_token_for_that_purpose(gateway, issuer, admit):
    reviewing, working = sign_in(issuer, "alice", REVIEW), sign_in(issuer, "alice", f"{gateway.url}/mcp")
    approver = await admit(reviewing["access_token"], Scope.APPROVE)
    user = await admit(working["access_token"], Scope.MCP)
    assert (approver.actor.type, user.actor.type) == ("approver", "user")
    assert approver.actor.user == user.actor.user
    assert user.token == working["access_token"]
    assert user.token not in repr(user)
    for token, scope in (
        (working["access_token"], Scope.APPROVE),
        (reviewing["access_token"], Scope.MCP),
        (reviewing["id_token"], Scope.APPROVE),
        (sign_in(issuer, "bob", REVIEW)["access_token"], Scope.APPROVE),
    ):
        with pytest.raises(Refusal):
            await admit(token, scope)


@pytest.mark.anyio
async def test_a_service_gets_in_with_a_token_meant_for_the_gateway(gateway, issuer, admit):
    ours, foreign = (
        token_of(issuer, "batch", grant_type="client_credentials", resource=resource)["access_token"]
        for resource in (f"{gateway.url}/mcp", "urn:another-service")
    )
    service = await admit(ours, Scope.MCP)
    assert (service.actor.type, service.user, service.agent) == ("service", None, "batch")
    assert gateway.http.post("/mcp", json={}, headers=bearer(foreign)).status_code == 401
