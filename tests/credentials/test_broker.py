import asyncio
import base64
import json
from dataclasses import replace
from urllib.parse import quote

import jwt
import pytest

from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Refusal
from tallygate.egress import PUBLIC
from tallygate.identity import keys
from tests.credentials.provider import CLIENT_SECRET, sha256
from tests.support.gateway import bearer

pytestmark = pytest.mark.anyio


def verify(gateway, token, audience):
    keys = jwt.PyJWKSet.from_dict(gateway.http.get("/.well-known/jwks.json").json())
    key = keys[jwt.get_unverified_header(token)["kid"]]
    return jwt.decode(token, key, ["ES256"], audience=audience, issuer=gateway.url)


def active(gateway, token):
    return gateway.http.post("/tokens/introspect", data={"token": token}).json()["active"]


async def test_a_static_lease_follows_the_settings(team):
    for secret in ("fake-first", "fake-second"):
        lease = await team.lease(team.server(None, headers={"X-Api-Key": secret}))
        assert (lease.headers, lease.redact(secret.encode())) == ({"X-Api-Key": secret}, b"[redacted]")
    assert not await team.broker.rejected(lease)


async def test_client_credentials_are_fetched_once_for_all_workers(team, provider):
    target = team.server(provider.auth("client_credentials", scopes=["a", "b"]), url=f"{provider.url}/m?k=1")
    workers = [team.another_worker() for _ in range(3)]
    tokens = await asyncio.gather(*(team.token(target, broker=workers[n % 3]) for n in range(10)))
    [form] = provider.requests
    assert set(tokens) == set(provider.issued)
    assert (form["scope"], form["resource"]) == ("a b", f"{provider.url}/m")
    assert base64.b64decode(form["authorization"][6:]).decode() == f"gate:{quote(CLIENT_SECRET, safe='')}"


async def test_a_rejected_token_is_replaced_once_and_both_are_redacted(team, provider):
    target = team.server(provider.auth("client_credentials", client_auth="post"))
    first = await team.lease(target)
    for _ in range(2):
        assert await team.broker.rejected(first)
        second = await team.lease(target)
    assert [form["client_secret"] for form in provider.requests] == [CLIENT_SECRET] * 2
    assert json.loads(second.redact(json.dumps(provider.issued).encode())) == ["[redacted]"] * 2


async def test_an_outage_of_the_provider_fails_calls_only_once_the_token_has_expired(team, provider, later):
    target = team.server(provider.auth("client_credentials"))
    token = await team.token(target)
    provider.answer = (503, {})
    later(3580)
    assert await team.token(target) == token
    later(30)
    with pytest.raises(Refusal, match="HTTP 503"):
        await team.token(target)
    provider.answer = None
    assert await team.token(target) != token


@pytest.mark.parametrize(
    "answer",
    [
        (401, {"error": "invalid_client", "error_description": CLIENT_SECRET}),
        (400, {"error": CLIENT_SECRET}),
        (200, {"access_token": f"a\r\nX: {CLIENT_SECRET}"}),
        (200, [CLIENT_SECRET]),
    ],
)
async def test_a_providers_bad_answer_is_not_repeated(team, provider, answer):
    provider.answer = answer
    with pytest.raises(Refusal, match="gave no token") as refusal:
        await team.lease(team.server(provider.auth("client_credentials")))
    assert CLIENT_SECRET not in str(refusal.value)


async def test_the_token_endpoint_must_be_within_reach(team, provider):
    with pytest.raises(Refusal, match="allow_networks"):
        await team.lease(replace(team.server(provider.auth("client_credentials")), reach=PUBLIC))
    assert provider.requests == []


async def test_ended_tokens_are_swept_away(team, gateway, provider, later):
    await team.lease(team.server(provider.auth("client_credentials")))
    for seconds, kept in ((0, True), (3601, False)):
        later(seconds)
        await team.broker.tokens.sweep()
        with gateway.installation.database.connect() as connection:
            assert bool(gateway.installation.vault.get(connection, team.name, "token/crm/shared")) == kept


async def test_an_exchange_gives_each_user_their_own_token(team, gateway, provider):
    target = team.server(provider.auth("token_exchange", audience="crm"), declared=True)
    leases = [await team.lease(target, user) for user in ("alice", "bob", "alice")]
    assert leases[0].headers == leases[2].headers != leases[1].headers
    assert leases[0].principal != leases[1].principal
    subjects = [form["subject_token"] for form in provider.grants("token-exchange")]
    assert [verify(gateway, s, f"{provider.url}/token")["sub"] for s in subjects] == [
        "user:alice",
        "user:bob",
    ]
    assert not active(gateway, subjects[0])


@pytest.mark.parametrize(
    ("declared", "same_provider", "handed_in"),
    [(True, False, True), (False, True, True), (False, False, False)],
)
async def test_a_users_own_token_goes_only_to_a_trusted_endpoint(
    team, provider, declared, same_provider, handed_in
):
    own = jwt.encode({"iss": f"{provider.url}/realm" if same_provider else "https://id.test"}, "k" * 32)
    lease = await team.lease(team.server(provider.auth("token_exchange"), declared=declared), token=own)
    assert (provider.requests[0]["subject_token"] == own) == handed_in
    assert own not in str(lease.headers)


async def test_a_users_own_token_never_reaches_the_server(team, provider):
    provider.answer = (200, {"access_token": "fake.own.token"})
    with pytest.raises(Refusal, match="subject token"):
        await team.lease(team.server(provider.auth("token_exchange"), declared=True), token="fake.own.token")


async def test_a_signed_token_is_for_one_step(team, gateway):
    target = team.server({"type": "signed", "audience": "billing"}, declared=True)
    earlier, lease = await team.token(target), await team.lease(target, agent="clerk@2")
    token = lease.headers["Authorization"].removeprefix("Bearer ")
    claims = verify(gateway, token, "billing")
    wanted = {"tenant": team.name, "user": "alice", "action": "tools/call", "resource": "refund"}
    assert claims.items() >= wanted.items() and claims["act"] == {"sub": "clerk@2"}
    assert claims["exp"] - claims["iat"] == 60 and claims["jti"] != verify(gateway, earlier, "billing")["jti"]
    assert lease.redact(f'["{token}","{earlier}"]'.encode()) == b'["[redacted]","[redacted]"]'
    assert len(lease.redact(base64.b64encode(f"Bearer {token}".encode()))) < 30


async def test_a_tenants_server_gets_only_an_audience_of_its_own(team, gateway, provider):
    token = await team.token(team.server({"type": "signed"}))
    assert verify(gateway, token, f"urn:tallygate:{team.name}:crm")["tenant"] == team.name
    await team.lease(team.server(provider.auth("token_exchange", audience="billing")))
    verify(gateway, provider.requests[0]["subject_token"], f"urn:tallygate:{team.name}:crm")


async def test_dpop_proves_the_sender_anew_for_each_request(team, gateway):
    target = team.server({"type": "signed", "dpop": True}, declared=True)
    lease = await team.lease(target)
    scheme, token = lease.headers["Authorization"].split()
    proofs = [lease.headers["DPoP"], lease.headers_for("DELETE")["DPoP"]]
    jwk = jwt.get_unverified_header(proofs[0])["jwk"]
    post, delete = (jwt.decode(proof, jwt.PyJWK(jwk), ["ES256"]) for proof in proofs)
    thumbprint = sha256(json.dumps(jwk, sort_keys=True, separators=(",", ":")))
    assert (scheme, sorted(jwk)) == ("DPoP", ["crv", "kty", "x", "y"])
    assert verify(gateway, token, target.spec.url)["cnf"] == {"jkt": thumbprint}
    assert (post["htm"], post["htu"], post["ath"]) == ("POST", target.spec.url, sha256(token))
    assert delete["htm"] == "DELETE" and delete["jti"] != post["jti"]


async def test_a_signed_token_can_be_revoked(team, gateway, later):
    target, key = team.server({"type": "signed"}), gateway.new_key(team.name)
    spent, by_admin, by_operator, kept = [await team.token(target, key=key.id) for _ in range(4)]
    jti = {
        t: jwt.decode(t, options={"verify_signature": False})["jti"] for t in (by_admin, by_operator, kept)
    }
    gateway.http.post("/tokens/revoke", data={"token": spent}).raise_for_status()
    for tenant, token in ((team.name, by_admin), (gateway.tenant(), kept)):
        gateway.http.delete(
            f"/tokens/{jti[token]}", headers=bearer(gateway.key(tenant, "admin"))
        ).raise_for_status()
    gateway.cli("secret", "revoke-token", team.name, jti[by_operator])
    assert [active(gateway, token) for token in (spent, by_admin, by_operator, kept)] == [False] * 3 + [True]
    assert len(gateway.events(team.name, "token.revoke")) == 3
    assert not any(
        active(gateway, token) for token in (kept[:-6] + "AAAAAA", "é", kept.rpartition(".")[0] + ".")
    )
    with gateway.installation.database.transaction(team.name) as tx:
        keys.revoke(tx, COMMAND_LINE, key.id)
    assert not active(gateway, kept)
    later(-61)
    assert not active(gateway, await team.token(target))
