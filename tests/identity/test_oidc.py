"""Which tokens are accepted, against an issuer whose keys and claims the test controls."""

import time
import uuid
from collections import defaultdict

import httpx2
import jwt
import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from tallygate.config.loader import checked
from tallygate.config.oidc import Oidc
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Refusal
from tallygate.identity import jwks, tenants
from tallygate.store import let_workers_catch_up
from tests.runs.holder import Holder, refusal
from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.loopback import handling
from tests.support.waiting import eventually

METADATA = "/.well-known/oauth-protected-resource"
STAFF = {"audience": "review", "clients": ["console"], "roles": {"admin": {"realm.roles": "leads"}}}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("oidc"), {}) as served:
        yield served.start()


@pytest.fixture(scope="module")
def site():
    """One server for many issuers, each under a path of its own."""
    published, fetches = {}, defaultdict(int)

    async def answer(request):
        fetches[str(request.url)] += 1
        if request.method == "POST":
            return web.json_response(published[str(request.url)](await request.post()))
        document = published.get(str(request.url))
        return web.json_response(document, status=200 if document else 503)

    with handling(answer) as url:
        yield url, published, fetches


class Issuer:
    def __init__(self, gateway, site):
        base, self.published, self.fetches = site
        self.gateway = gateway
        self.url = f"{base}/{uuid.uuid4().hex}"
        self.jwks_url = f"{self.url}/keys"
        self.discovery = {"issuer": self.url, "jwks_uri": self.jwks_url}
        self.published[f"{self.url}/.well-known/openid-configuration"] = self.discovery
        self.rotate()

    def rotate(self):
        self.key, self.key_id = ec.generate_private_key(ec.SECP256R1()), uuid.uuid4().hex
        public = ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True) | {"kid": self.key_id}
        self.published[self.jwks_url] = {"keys": [{"kty": "unheard-of"}, public]}

    def tenant(self, **settings):
        usual = {"issuer": self.url, "audience": "api", "scopes": ["gateway", "mcp", "runs"]}
        name = self.gateway.tenant(oidc=usual | settings)
        let_workers_catch_up()
        return name

    def sign_in(self, *, key=None, algorithm="ES256", key_id=None, typ="JWT", **changes):
        claims = {"iss": self.url, "aud": "api", "sub": "alice", "azp": "app", "exp": time.time() + 600}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        key = None if algorithm == "none" else key or self.key
        header = {"kid": key_id or self.key_id, "typ": typ}
        return Holder(self.gateway, None, jwt.encode(claims, key, algorithm, header), None)


@pytest.fixture
def issuer(gateway, site):
    return Issuer(gateway, site)


def test_a_signed_in_user_starts_runs_as_themselves(gateway, issuer):
    tenant, end = issuer.tenant(), int(time.time()) + 600
    alice = issuer.sign_in(amr=["pwd", "mfa"], exp=end)
    run = alice.start()
    report = issuer.sign_in().report(run.id)
    assert (report["user"], report["agent"], report["strength"]) == ("alice", "app", "multi_factor")
    assert jwt.decode(run.credential, options={"verify_signature": False})["exp"] == end
    assert run.start().works()
    assert refusal(alice.post("/runs", {"user": "bob"})) == (403, "user_not_allowed")
    assert refusal(alice.get("/runs", x_tallygate_user="bob")) == (403, "user_not_allowed")
    assert issuer.sign_in(sub="bob").get(f"/runs/{run.id}").status_code == 404
    issuer.sign_in(sub="app").start()
    assert [event["actor"]["type"] for event in gateway.events(tenant, "run.start")] == ["user", "service"]


def test_bad_tokens_are_refused(issuer):
    issuer.tenant()
    assert all(issuer.sign_in(typ=typ).works() for typ in (None, "JWT", "at+jwt", "application/at+JWT"))
    assert refusal(issuer.sign_in(exp=time.time() - 1).get("/usage")) == (401, "token_expired")
    for wrong in (
        {"aud": "another-api"},
        {"aud": None},
        {"aud": [{"api": 1}]},
        {"iss": f"{issuer.url}/other"},
        {"algorithm": "none"},
        {"algorithm": "HS256", "key": "x" * 32},
        {"key": ec.generate_private_key(ec.SECP256R1())},
        {"exp": None},
        {"exp": "soon"},
        {"exp": float("inf")},
        {"nbf": time.time() + 600},
        {"sub": None},
        {"sub": "a\0"},
        {"cnf": {"jkt": "thumbprint"}},
        {"typ": "logout+jwt"},
    ):
        assert refusal(issuer.sign_in(**wrong).get("/usage")) == (401, "invalid_token"), wrong


@pytest.mark.filterwarnings("ignore::jwt.warnings.InsecureKeyLengthWarning")
@pytest.mark.parametrize(("bits", "accepted"), [(1024, False), (2048, True)])
def test_a_short_rsa_key_signs_nobody_in(issuer, bits, accepted):
    issuer.tenant()
    key = rsa.generate_private_key(65537, bits)
    public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": issuer.key_id}
    issuer.published[issuer.jwks_url] = {"keys": [public]}
    assert issuer.sign_in(key=key, algorithm="RS256").works() is accepted


def test_malformed_tokens_are_refused(gateway, issuer):
    issuer.tenant()
    good = issuer.sign_in().credential.encode()
    for token in (b"eyJ", b"eyJ9.W10.", good + b"\xff" * 4, good + b".more", good + b"A" * 40_000):
        assert gateway.http.get("/usage", headers={"authorization": b"Bearer " + token}).status_code == 401


def test_a_token_in_use_stops_when_it_expires_or_its_tenant_is_removed(gateway, issuer):
    tenant = issuer.tenant()
    lasting, brief = issuer.sign_in(), issuer.sign_in(exp=time.time() + 1.5)
    assert lasting.works()
    eventually(lambda: not brief.works())
    with gateway.installation.database.transaction(tenant) as tx:
        tenants.remove(tx, COMMAND_LINE)
    eventually(lambda: not lasting.works())


def test_scopes_only_narrow(issuer):
    issuer.tenant()
    assert issuer.sign_in(scope="openid profile").works()
    assert not issuer.sign_in(scope="openid mcp").works()
    assert refusal(issuer.sign_in(scope="admin").get("/keys")) == (403, "missing_scope")


def test_keys_rotate_and_unknown_ones_cause_few_fetches(issuer):
    issuer.tenant()
    began = time.monotonic()
    assert issuer.sign_in().works()
    for number in range(30):
        assert not issuer.sign_in(key_id=f"unknown-{number}").works()
    old = issuer.sign_in()
    issuer.rotate()
    eventually(issuer.sign_in().works)
    assert issuer.fetches[issuer.jwks_url] <= 1 + (time.monotonic() - began) / jwks.REFETCH_SECONDS
    assert not old.works()


@pytest.mark.parametrize("fault", [{"issuer": "https://other.example"}, {"jwks_uri": None}])
def test_a_provider_whose_keys_cannot_be_had_admits_nobody(issuer, fault):
    issuer.tenant()
    issuer.discovery.update(fault)
    assert refusal(issuer.sign_in().get("/usage")) == (503, "provider_unavailable")


def test_tenants_that_share_an_issuer_are_told_apart(gateway, issuer):
    red, blue = issuer.tenant(require={"groups": "red"}), issuer.tenant(require={"groups": "blue"})
    issuer.sign_in(groups=["all", "blue"]).start()
    assert [len(gateway.events(tenant, "run.start")) for tenant in (red, blue)] == [0, 1]
    assert refusal(issuer.sign_in(groups=["red", "blue"]).get("/usage")) == (401, "ambiguous_tenant")
    assert refusal(issuer.sign_in(groups="reddish").get("/usage")) == (401, "invalid_token")


def test_a_required_claim_may_be_a_boolean_or_a_number(issuer):
    """As the config file gives them, where every scalar is text."""
    issuer.tenant(require={"employee": "true", "org": "42"})
    assert issuer.sign_in(employee=True, org=42).works()
    for wrong in ({"employee": False, "org": 42}, {"employee": 1, "org": 42}, {"employee": True}):
        assert not issuer.sign_in(**wrong).works()


def test_staff_rights_need_their_own_audience_client_and_role(issuer):
    issuer.tenant(staff=STAFF)
    lead = {"aud": "review", "azp": "console", "realm": {"roles": ["leads"]}}
    assert issuer.sign_in(**lead).get("/keys").status_code == 200
    assert not issuer.sign_in(**lead).works()
    for change, status in (
        ({"aud": "api"}, 403),
        ({"aud": ["review", "api"]}, 403),
        ({"realm": {"roles": ["others"]}}, 403),
        ({"azp": "an-mcp-client"}, 401),
        ({"sub": "console"}, 401),
        ({"sub": "console@clients"}, 401),
    ):
        assert issuer.sign_in(**lead | change).get("/keys").status_code == status, change


def with_console(issuer, **console):
    """A tenant whose provider does not name itself, and the forms that its token endpoint gets."""
    forms = []

    def redeem(form):
        forms.append(form)
        token = issuer.sign_in(aud="review", azp="console", realm={"roles": ["leads"]}).credential
        return {"access_token": token, "token_type": "Bearer"}

    issuer.discovery |= {f"{name}_endpoint": f"{issuer.url}/{name}" for name in ("authorization", "token")}
    issuer.published[f"{issuer.url}/token"] = redeem
    return issuer.tenant(staff=STAFF | {"console": {"client_id": "console", **console}}), forms


def come_back(gateway, team, to=None):
    """Begins a sign-in at `team`, and returns with a code. Gives the status and the redirect URI."""
    with httpx2.Client(base_url=gateway.url, **PLAIN_HTTP) as browser:
        asked = browser.get("/console/oidc/start", params={"team": team}).next_request.url.params
        answer = browser.get(to or asked["redirect_uri"], params={"state": asked["state"], "code": "c"})
        return answer.status_code, asked["redirect_uri"]


def test_a_code_for_a_tenants_own_callback_goes_to_no_other_provider(gateway, site, issuer):
    (red, reds), (blue, blues) = with_console(issuer), with_console(Issuer(gateway, site))
    own = f"{gateway.url}/console/oidc/callback/{red}"
    assert come_back(gateway, blue, own)[0] == 401
    assert reds == blues == []
    assert come_back(gateway, red) == (303, own)
    assert reds[0]["redirect_uri"] == own


def test_the_consoles_secret_goes_in_the_form_only_where_the_provider_wants_it_there(gateway, issuer):
    team, forms = with_console(issuer, client_secret="fake")
    assert come_back(gateway, team)[0] == 303
    issuer.discovery["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    assert come_back(gateway, team)[0] == 303
    assert [form.get("client_secret") for form in forms] == [None, "fake"]


def test_a_token_for_one_server_is_limited_to_it(gateway, issuer):
    issuer.tenant(audience=None)
    alice = issuer.sign_in(aud=f"{gateway.url}/mcp/files")
    assert alice.report(alice.start().start().id)["tools"] == ["files"]
    assert refusal(alice.post("/runs", {"tools": ["billing"]})) == (403, "tool_widened")


def test_metadata_names_only_the_tenants_own_provider(gateway, site, issuer):
    tenant = issuer.tenant()
    Issuer(gateway, site).tenant()
    found = gateway.http.get(f"{METADATA}/mcp/files", params={"tenant": tenant}).json()
    assert (found["resource"], found["authorization_servers"]) == (f"{gateway.url}/mcp/files", [issuer.url])
    unnamed, unknown = (gateway.http.get(f"{METADATA}/mcp{query}") for query in ("", "?tenant=nobody"))
    assert (unnamed.status_code, unnamed.text) == (404, unknown.text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"issuer": "http://login.example"}, "plain HTTP"),
        ({"scopes": ["approve"]}, "cannot have 'approve'"),
        ({"algorithms": ["HS256"]}, "algorithms"),
        ({"audience": "review", "staff": STAFF}, "audience of their own"),
        ({"staff": STAFF | {"roles": {"approve": {}}}}, "roles.approve"),
    ],
)
def test_unsafe_settings_are_refused(settings, message):
    with pytest.raises(Refusal, match=message):
        checked(Oidc, {"issuer": "https://login.example"} | settings)
