"""How a user connects their own account: an authorization code flow with PKCE.

Whoever consents at the provider must be the user who began. A link alone cannot show that, since it can be
passed on in either direction. So the browser that comes back either holds a secret from when the user
authenticated in it, or is given a code that counts only together with the user's own credential.
"""

import hmac
import secrets
from functools import partial
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec

from tallygate import audit
from tallygate.config.credentials import Credential
from tallygate.core import clock
from tallygate.core.callers import Actor, Caller
from tallygate.core.errors import Forbidden, NotFound, Refusal, quoted
from tallygate.store import Database, Transaction, Vault
from tallygate.upstreams.credentials import marks
from tallygate.upstreams.credentials.broker import Broker, user_of
from tallygate.upstreams.credentials.provider import STANDARD_ERRORS
from tallygate.upstreams.credentials.signer import digest
from tallygate.upstreams.credentials.token import Token
from tallygate.upstreams.credentials.tokens import TOPIC, Place
from tallygate.upstreams.target import Target

FLOW_SECONDS = 600


class _Flow(msgspec.Struct, frozen=True):
    """A user has at most one for each server. It waits first for its state, then for its confirmation."""

    actor: Actor
    binding: str
    #: The hash of what it is waiting for.
    awaits: str
    verifier: str = ""
    browser: str | None = None
    token: Token | None = None


class Connections:
    def __init__(self, broker: Broker, database: Database, vault: Vault) -> None:
        self._broker = broker
        self._database = database
        self._vault = vault

    async def begin(self, target: Target, caller: Caller, browser: str | None = None) -> str:
        """Returns the provider's page. `browser` is a secret of the browser where the user authenticated."""
        auth, place = _oauth(target), self._own_place(target, caller)
        state, verifier = f"{place.owner}.{secrets.token_urlsafe(32)}", secrets.token_urlsafe(48)
        flow = _Flow(caller.actor, place.binding, _hash(state), verifier, browser and _hash(browser))
        await self._database.write(place.tenant, partial(self._keep, place, flow))
        page = urlsplit(auth.authorize_url or "")
        query = {
            **dict(parse_qsl(page.query)),
            **auth.authorize_params,
            **self._broker.provider(target, auth).wishes(),
            "response_type": "code",
            "client_id": auth.client_id,
            "redirect_uri": await self._redirect_uri(target),
            "state": state,
            "code_challenge": _hash(verifier),
            "code_challenge_method": "S256",
        }
        return page._replace(query=urlencode(query)).geturl()

    async def come_back(
        self, target: Target, state: str, code: str | None, browser: str, error: str
    ) -> str | None:
        """Returns the confirmation code, or None if the account is connected without one."""
        auth = _oauth(target)
        place = self._broker.profile(target).place(state.partition(".")[0])
        flow = await self._database.write(place.tenant, partial(self._take, place, state))
        if flow is None or flow.token is not None:
            raise stale()
        if flow.browser is not None and not hmac.compare_digest(flow.browser, _hash(browser)):
            raise Forbidden(
                "this sign-in was begun in another browser",
                code="wrong_browser",
                hint="begin again in this one",
            )
        if not code:
            cause = f": {error}" if error in STANDARD_ERRORS else ""
            raise Forbidden(
                f"the provider did not grant access{cause}",
                code="consent_refused",
                hint="if you did not decline, have the server's auth settings checked, such as its scopes",
            )
        answer = await self._broker.provider(target, auth).token(
            {
                "grant_type": "authorization_code",
                "code": code,
                "redirect_uri": await self._redirect_uri(target),
                "code_verifier": flow.verifier,
            }
        )
        token = Token.of(answer, connected_at=clock.now())
        if flow.browser is not None:
            await self._database.write(place.tenant, partial(self._attach, place, flow.actor, token))
            return None
        confirmation = secrets.token_hex(10)
        waiting = _Flow(flow.actor, place.binding, _hash(confirmation), token=token)
        await self._database.write(place.tenant, partial(self._keep, place, waiting))
        return confirmation

    async def confirm(self, target: Target, caller: Caller, confirmation: str) -> None:
        place = self._own_place(target, caller)

        def confirm(tx: Transaction) -> None:
            flow = self._take(place, confirmation.strip(), tx)
            if flow is None or flow.token is None:
                raise Refusal(
                    "this is not the confirmation code of a sign-in that this user began", code="invalid_code"
                )
            self._attach(place, caller.actor, flow.token, tx)

        await self._database.write(place.tenant, confirm)

    async def connected_at(self, target: Target, user: str | None) -> int | None:
        place = self._place(target, user)
        token = await self._database.read(lambda connection: self._broker.tokens.load(connection, place))
        return token.connected_at if token else None

    async def disconnect(self, target: Target, actor: Actor, user: str | None) -> bool:
        """Forgets the tokens. True if the provider has also confirmed that they are revoked."""
        place = self._place(target, user)

        def forget(tx: Transaction) -> Token | None:
            if self._vault.get(tx.connection, tx.tenant, place.name) is None:
                raise NotFound(f"this user has no connection to {target.name!r}")
            token = self._broker.tokens.load(tx.connection, place)
            self._broker.tokens.save(tx, place, None)
            audit.record(tx, actor, "connection.remove", resource=place.server, detail={"user": place.owner})
            tx.changed(TOPIC)
            return token

        token = await self._database.write(place.tenant, forget)
        provider = self._broker.provider(target, _oauth(target))
        return token is not None and await provider.revoke(token.refresh or token.access)

    async def over_https(self) -> bool:
        return (await self._broker.public_url()).startswith("https:")

    def _place(self, target: Target, user: str | None) -> Place:
        _oauth(target)
        profile = self._broker.profile(target)
        return profile.place(profile.pseudonym(user_of(target, user)))

    def _own_place(self, target: Target, caller: Caller) -> Place:
        return self._place(target, own_user(caller))

    async def _redirect_uri(self, target: Target) -> str:
        """One for each server, so that a code from one provider can never be sent on to another."""
        return f"{await self._broker.public_url()}/connect/{target.tenant}/{target.name}/callback"

    def _keep(self, place: Place, flow: _Flow, tx: Transaction) -> None:
        self._vault.put(tx, _name(place), msgspec.json.encode(flow))
        marks.put(tx, _name(place), tx.now + FLOW_SECONDS * clock.SECOND)

    def _take(self, place: Place, presented: str, tx: Transaction) -> _Flow | None:
        sealed = self._vault.get(tx.connection, tx.tenant, _name(place))
        if sealed is None or marks.expiry(tx.connection, tx.tenant, _name(place)) is None:
            return None
        flow = msgspec.json.decode(sealed, type=_Flow)
        if flow.binding != place.binding or not hmac.compare_digest(flow.awaits, _hash(presented)):
            return None
        self._vault.delete(tx, _name(place))
        marks.remove(tx, _name(place))
        return flow

    def _attach(self, place: Place, actor: Actor, token: Token, tx: Transaction) -> None:
        self._broker.tokens.save(tx, place, token)
        audit.record(tx, actor, "connection.create", resource=place.server, detail={"user": place.owner})
        tx.changed(TOPIC)


def own_user(caller: Caller) -> str | None:
    """An agent that obeys an attacker would attach the attacker's account, so it gets no say."""
    if caller.holds_run_token:
        raise Forbidden("a run token cannot change a connection", hint="use the user's own key or token")
    return caller.user


def stale() -> Refusal:
    return Refusal("this sign-in is unknown, used or expired", code="invalid_state", hint="begin again")


def is_per_user(target: Target) -> bool:
    return target.spec.auth is not None and target.spec.auth.type == "oauth"


def _oauth(target: Target) -> Credential:
    if target.spec.auth is None or not is_per_user(target):
        raise Refusal(f"{quoted(target.name)} does not use its users' own accounts", code="not_oauth")
    return target.spec.auth


def _name(place: Place) -> str:
    return f"flow/{place.server}/{place.owner}"


def _hash(secret: str) -> str:
    return digest(secret.encode())
