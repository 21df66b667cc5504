"""Signing in at the real `oidc-provider`."""

import httpx2
import pytest

from tallygate.store import let_workers_catch_up
from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.oidc import served_issuer

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with served_issuer() as issuer, Gateway(tmp_path_factory.mktemp("sso")) as served:
        served.team = "acme"
        callback = f"{served.start().url}/console/oidc/callback/{served.team}"
        client = httpx2.post(f"{issuer}/reg", json={"redirect_uris": [callback]}, **PLAIN_HTTP).json()
        staff = {
            "audience": "urn:tallygate:staff",
            "clients": [client["client_id"]],
            "roles": {"approve": {"groups": "reviewers"}},
            "console": {name: client[name] for name in ("client_id", "client_secret")}
            | {"scopes": ["openid", "approve"]},
        }
        served.tenant(served.team, oidc={"issuer": issuer, "staff": staff})
        let_workers_catch_up()
        yield served


def way_back(person, user):
    """Where the provider sends `user`, once they have signed in there."""
    url = person.get("oidc/start", follow_redirects=False).next_request.url
    assert url.params["code_challenge_method"] == "S256"
    url = url.copy_add_param("login_hint", user)
    while not url.path.startswith("/console/oidc/callback/"):
        url = person.get(url, follow_redirects=False).next_request.url
    return url


def test_a_reviewer_gets_to_the_page_that_they_asked_for(gateway, tab):
    alice = tab(f"{gateway.url}/console/approvals/unknown")
    assert gateway.team not in alice.content()
    alice.follow("Continue with single sign-on")
    alice.says("Every write is accounted for")


def test_someone_with_no_role_has_only_their_confirmations(visitor):
    bob = visitor()
    assert "your own confirmation" in bob.get(way_back(bob, "bob")).text
    assert bob.get("approvals/unknown").status_code == 403


def test_a_sign_in_is_finished_only_where_it_began(visitor):
    alice, other = visitor(), visitor()
    url = way_back(alice, "alice")
    assert other.get(url).status_code == 401
    way_back(other, "bob")
    assert other.get(url).status_code == 401
    assert alice.get(url.copy_set_param("iss", "https://another.example")).status_code == 401
    assert alice.get(url.copy_remove_param("iss")).status_code == 401
    assert alice.get(url).status_code == 200
