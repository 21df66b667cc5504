"""Gets a staff token from a tenant's identity provider, by an authorization code with PKCE."""

import asyncio
import hmac
import secrets as randomness
from dataclasses import dataclass

from msgspec import Struct
from starlette.responses import RedirectResponse, Response
from yarl import URL

from tallygate.config.credentials import Credential
from tallygate.console import PATH, tickets
from tallygate.console.visit import Stranger
from tallygate.core.errors import Forbidden, NotFound, UpstreamFailed, UpstreamTimeout
from tallygate.identity import jwks, tenants
from tallygate.identity.oidc import Provider
from tallygate.identity.sealed import unseal
from tallygate.upstreams.credentials import provider as oauth
from tallygate.upstreams.credentials.signer import digest

START_PATH = f"{PATH}/oidc/start"
CALLBACK_PATH = f"{PATH}/oidc/callback/{{team}}"
COOKIE = "attempt"
MAX_NEXT = 1000


class _Attempt(Struct, frozen=True):
    """Kept in the browser that began it, so that nobody can finish it in another's."""

    tenant: str
    state: str
    verifier: str
    following: str


@dataclass(frozen=True)
class Offer:
    #: Some tenant has single sign-on.
    exists: bool
    #: It is clear which. The page never lists tenants.
    chosen: bool


async def offer(visit: Stranger) -> Offer:
    found = await _providers(visit)
    return Offer(bool(found), _among(found, visit.query.text("team")) is not None)


async def start(visit: Stranger) -> Response:
    provider = await _provider(visit, visit.query.text("team"))
    following = visit.query.text("next")[:MAX_NEXT]
    attempt = _Attempt(provider.tenant, randomness.token_urlsafe(32), randomness.token_urlsafe(48), following)
    discovery = await _discover(visit, provider)
    url, _ = discovery.endpoint("authorization_endpoint")
    client, endpoint = await _client(visit, provider, discovery)
    asked = {
        "response_type": "code",
        "client_id": client.client_id or "",
        "redirect_uri": visit.public_url + CALLBACK_PATH.format(team=provider.tenant),
        "state": attempt.state,
        "code_challenge": digest(attempt.verifier.encode()),
        "code_challenge_method": "S256",
    }
    response = RedirectResponse(str(URL(url).update_query(asked | endpoint.wishes())), 303)
    visit.set_cookie(response, COOKIE, tickets.issue(visit.services.secrets, attempt), tickets.TICKET_SECONDS)
    return response


async def finish(visit: Stranger, team: str) -> tuple[str, str]:
    """The token, and where its holder was going. `team` ends the path.

    One tenant's provider could send a browser on to another's, to be handed the code that comes back. So
    the path, and the issuer where a provider names it (RFC 9207), must be those of the one that was asked.
    """
    attempt = tickets.redeem(visit.services.secrets, visit.cookie(COOKIE), _Attempt)
    provider, query = await _provider(visit, attempt.tenant), visit.query
    same_state = hmac.compare_digest(query.text("state").encode(), attempt.state.encode())
    if not same_state or team != provider.tenant:
        raise tickets.out_of_date()
    discovery = await _discover(visit, provider)
    names_itself = discovery.document.get("authorization_response_iss_parameter_supported") is True
    if (names_itself or query.text("iss")) and query.text("iss") != provider.oidc.issuer:
        raise tickets.out_of_date()
    if not query.text("code"):
        raise Forbidden("the identity provider did not sign you in", code="sign_in_refused")
    _, endpoint = await _client(visit, provider, discovery)
    grant = {
        "grant_type": "authorization_code",
        "code": query.text("code"),
        "code_verifier": attempt.verifier,
    }
    answer = await endpoint.token(
        grant | {"redirect_uri": visit.public_url + CALLBACK_PATH.format(team=provider.tenant)}
    )
    return answer.access_token, attempt.following


async def _providers(visit: Stranger) -> list[Provider]:
    every = await visit.services.admission.sign_ins.providers()
    return [provider for provider in every if provider.oidc.staff and provider.oidc.staff.console]


def _among(providers: list[Provider], team: str) -> Provider | None:
    fitting = [provider for provider in providers if team in ("", provider.tenant)]
    return fitting[0] if len(fitting) == 1 else None


async def _provider(visit: Stranger, team: str) -> Provider:
    if provider := _among(await _providers(visit), team):
        return provider
    raise _no_provider()


def _no_provider() -> NotFound:
    return NotFound("no team of that name has single sign-on", code="no_provider")


async def _discover(visit: Stranger, provider: Provider) -> jwks.Discovery:
    try:
        async with asyncio.timeout(jwks.FETCH_SECONDS):
            return await jwks.discover(visit.services.egress, provider.source)
    except TimeoutError:
        raise UpstreamTimeout("the identity provider did not answer in time") from None
    except UpstreamFailed as failure:
        raise UpstreamFailed(f"the identity provider failed: {failure.message}") from None


async def _client(
    visit: Stranger, provider: Provider, discovery: jwks.Discovery
) -> tuple[Credential, oauth.Provider]:
    name, vault = provider.tenant, visit.services.vault
    oidc = await visit.read(lambda db: unseal(db, vault, name, tenants.get(db, name).settings).oidc)
    if not (oidc and oidc.staff and (console := oidc.staff.console)):
        raise _no_provider()
    token_url, reach = discovery.endpoint("token_endpoint")
    ways = discovery.document.get("token_endpoint_auth_methods_supported")
    client = Credential.model_construct(
        type="oauth",
        token_url=token_url,
        client_id=console.client_id,
        client_secret=console.client_secret,
        client_auth="post" if isinstance(ways, list) and "client_secret_basic" not in ways else "basic",
        scopes=console.scopes,
        audience=oidc.staff.audience,
        resource=console.resource,
    )
    return client, oauth.Provider(visit.services.egress, name, reach, client, oidc.staff.audience)
