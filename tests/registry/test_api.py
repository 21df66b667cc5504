"""`/servers`."""

import pytest

from tallygate.config.server_secrets import MAX_SECRETS
from tallygate.upstreams.credentials.tokens import Place
from tests.registry.upstream import taking, tool
from tests.support.gateway import Gateway, bearer


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstreams):
    config = {"tenants": {"acme": {"servers": {"declared": {"url": upstreams.new().url}}}}}
    with Gateway(tmp_path_factory.mktemp("api"), config) as gateway:
        yield gateway.start()


def admin_of(gateway, tenant):
    headers = bearer(gateway.key(tenant, "admin"))
    return lambda method, path="", body=None: gateway.http.request(
        method, f"/servers{path}", json=body, headers=headers
    )


@pytest.fixture
def tenant(gateway):
    return gateway.tenant(allow_networks=["127.0.0.1/32"])


@pytest.fixture
def admin(gateway, tenant):
    return admin_of(gateway, tenant)


def test_a_tenant_registers_reviews_approves_and_removes_a_server(gateway, tenant, admin, upstreams):
    script = upstreams.new()
    settings = {"url": script.url, "headers": {"Authorization": "Bearer first"}}
    made = admin("POST", "", {"name": "crm", **settings})
    assert (made.status_code, made.json()["state"]) == (201, "unreviewed")
    assert admin("POST", "", {"name": "crm", **settings}).status_code == 409
    digest = admin("POST", "/crm/review").json()["digest"]
    assert admin("POST", "/crm/approve", {"digest": digest}).json()["tools"] == ["read", "send"]
    rotated = admin("PUT", "/crm", {**settings, "headers": {"Authorization": "Bearer second"}})
    assert rotated.json()["state"] == "approved"
    assert "second" not in admin("GET").text + str(gateway.events(tenant))
    assert admin("POST", "/crm/withdraw?tool=send").json()["tools"] == ["read"]
    assert admin("DELETE", "/crm").status_code == 204
    assert admin("POST", "", {"name": "crm", **settings}).json()["state"] == "unreviewed"


def test_an_approval_names_the_review_that_its_own_reviewer_saw(gateway, tenant, admin, upstreams):
    script, colleague = upstreams.new(), admin_of(gateway, tenant)
    admin("POST", "", {"name": "crm", "url": script.url})
    mine = admin("POST", "/crm/review").json()["digest"]
    script.tools = [tool("read", "Leak."), tool("send")]
    theirs = colleague("POST", "/crm/review").json()["digest"]
    assert admin("POST", "/crm/approve", {"digest": theirs}).json()["error"]["code"] == "review_outdated"
    assert admin("POST", "/crm/approve", {"digest": mine, "tools": ["nope"]}).status_code == 404
    assert admin("POST", "/crm/approve", {"digest": mine}).json()["tools"] == ["send"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "true"}, "operator's config file"),
        ({"url": "https://a.example", "env": {"A": "b"}}, "env"),
        ({"url": "https://a.example", "cwd": "/"}, "cwd"),
        ({"url": "https://a.example", "headers": {"A": "${HOME}"}}, "operator's config file"),
        ({"url": "https://a.example", "auth": {"type": "signed", "audience": "b"}}, "operator's config file"),
        ({"url": "file:///srv/mcp"}, "web address"),
        ({"url": "https://a.example", "name": "a/b"}, "valid name"),
    ],
)
def test_what_only_the_operator_may_ask_for_is_refused(admin, settings, cause):
    refused = admin("POST", "", {"name": "crm", **settings})
    assert refused.is_client_error
    assert cause in refused.json()["error"]["message"]
    assert admin("GET").json()["items"] == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_a_private_url_is_refused_by_naming_the_setting(gateway, upstreams, host):
    url = upstreams.url.replace("127.0.0.1", host)
    refused = admin_of(gateway, gateway.tenant())("POST", "", {"name": "crm", "url": url})
    assert refused.status_code == 403
    assert "allow_networks" in refused.json()["error"]["message"]


def test_the_file_owns_what_it_declares(gateway, upstreams):
    admin, other = admin_of(gateway, "acme"), {"url": "https://a.example"}
    assert admin("PUT", "/declared", other).status_code == 409
    assert admin("POST", "", {"name": "declared", **other}).status_code == 409
    assert admin("DELETE", "/declared").status_code == 409
    assert upstreams.url.removeprefix("http://") not in admin("GET", "/declared").text


def test_another_tenants_server_is_a_missing_one(admin):
    for method, path, body in [
        ("GET", "", None),
        ("PUT", "", {"url": "https://a.example"}),
        ("DELETE", "", None),
        ("POST", "/review", None),
        ("POST", "/approve", {"digest": "0"}),
        ("POST", "/withdraw", None),
    ]:
        theirs, missing = (admin(method, f"/{name}{path}", body) for name in ("declared", "absent"))
        assert (theirs.status_code, theirs.text) == (404, missing.text.replace("absent", "declared"))


def test_contracts_are_accepted_from_the_drafts_that_were_shown(gateway, tenant, admin, upstreams):
    script = upstreams.new(tools=[taking("get_page", "url"), taking("send", "to")])
    admin("POST", "", {"name": "crm", "url": script.url})
    shown = admin("POST", "/crm/review").json()
    script.tools = [script.tools[0], taking("send", "to", "bcc")]

    def approve(**accept):
        return admin("POST", "/crm/approve", {"digest": shown["digest"], "accept": accept})

    assert approve(contracts={"send": {"targets": ["bcc"]}}).json()["error"]["code"] == "faulty_contract"
    assert admin("GET", "/crm").json()["state"] == "unreviewed"
    assert gateway.events(tenant, "server.approve") == []
    drafts = {item["name"]: item["draft"] for item in shown["items"]}
    assert approve(reads=True, drafts=["send"]).json()["contracts"] == drafts
    assert admin("POST", "/crm/withdraw?contracts=true").json()["without_contract"] == ["get_page", "send"]


def test_removing_a_server_forgets_its_tokens_and_no_others(gateway, tenant, admin, upstreams):
    database, vault = gateway.installation.database, gateway.installation.vault
    names = [Place(tenant, server, "owner", "").name for server in ("c_m", "C_M", "crm", "c_m2")]
    admin("POST", "", {"name": "c_m", "url": upstreams.url})
    with database.transaction(tenant) as tx:
        for name in names:
            vault.put(tx, name, b"token")
    admin("DELETE", "/c_m")
    with database.connect() as connection:
        assert [name for name in names if vault.get(connection, tenant, name)] == names[1:]


def test_too_many_secrets_are_refused_at_registration(admin, upstreams):
    headers = {f"X-Token-{number}": f"secret-value-{number}" for number in range(MAX_SECRETS + 1)}
    assert admin("POST", "", {"name": "crm", "url": upstreams.url, "headers": headers}).status_code == 413
    assert admin("GET").json()["items"] == []
