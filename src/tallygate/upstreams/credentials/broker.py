"""Hands out leases."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import quote

from tallygate.config.credentials import Credential
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden
from tallygate.egress import Egress
from tallygate.store import Changes, Secrets, Vault
from tallygate.upstreams.credentials import grants
from tallygate.upstreams.credentials.lease import SHARED, Lease
from tallygate.upstreams.credentials.profile import Profile
from tallygate.upstreams.credentials.provider import Provider, public_part
from tallygate.upstreams.credentials.redaction import Redactor
from tallygate.upstreams.credentials.signer import ACCESS, SUBJECT, Signer, audience
from tallygate.upstreams.credentials.token import Token
from tallygate.upstreams.credentials.tokens import Place, Renew, Tokens
from tallygate.upstreams.target import Target

MAX_CACHED_LEASES = 1000


class Broker:
    def __init__(
        self,
        changes: Changes,
        vault: Vault,
        keys: Secrets,
        egress: Egress,
        public_url: Callable[[], Awaitable[str]],
    ) -> None:
        self.tokens = Tokens(changes, vault)
        self.signer = Signer(keys, public_url)
        self.public_url = public_url
        self._keys = keys
        self._egress = egress
        self._profiles: dict[tuple[str, str], Profile] = {}
        self._leases: dict[Place, tuple[Profile, Token, Lease]] = {}

    async def lease(self, target: Target, caller: Caller | None, action: str, resource: str | None) -> Lease:
        """`caller` is None when the gateway reads definitions for itself.

        Raises a `Refusal` if there is no credential to be had. The server has then seen nothing.
        """
        profile, auth = self.profile(target), target.spec.auth
        if auth is None:
            return profile.static
        match auth.type:
            case "signed":
                return await self._signed(profile, auth, caller, action, resource)
            case "oauth":
                return await self._connected(profile, auth, caller)
            case "token_exchange":
                return await self._exchanged(profile, auth, caller)
            case "client_credentials":
                renew = partial(grants.client_credentials, self.provider(target, auth))
                return await self._stored(profile, SHARED, SHARED, renew)

    async def rejected(self, lease: Lease) -> bool:
        """Call it after a 401. True if another lease may fare better, so that one retry is worth it."""
        if lease.on_rejected is None:
            return False
        await lease.on_rejected()
        return True

    def profile(self, target: Target) -> Profile:
        known = self._profiles.get((target.tenant, target.name))
        if known is None or not (known.target is target or known.target == target):
            known = self._profiles[target.tenant, target.name] = Profile(target, self._keys)
        # Next time the cheap comparison will do.
        known.target = target
        return known

    def provider(self, target: Target, auth: Credential) -> Provider:
        return Provider(self._egress, target.name, target.reach, auth, public_part(target))

    async def _connected(self, profile: Profile, auth: Credential, caller: Caller | None) -> Lease:
        user = caller.user if caller else auth.review_as
        if user is None and caller is None:
            return profile.static
        owner = profile.pseudonym(user_of(profile.target, user))
        renew = partial(grants.refresh, self.provider(profile.target, auth))
        return await self._stored(profile, owner, owner, renew)

    async def _exchanged(self, profile: Profile, auth: Credential, caller: Caller | None) -> Lease:
        target = profile.target
        own = grants.own_token(target, auth, caller)

        async def subject() -> tuple[str, str]:
            if own is not None:
                return own, auth.subject_token_type
            claims = {"aud": audience(target, auth.token_url or "")}
            return await self.signer.sign(SUBJECT, target, caller, claims), "jwt"

        # A token is reused only for the very subject that it was exchanged for.
        owner = profile.pseudonym(
            caller and [own or caller.key or caller.credential, caller.user, caller.agent]
        )
        renew = partial(grants.exchange, self.provider(target, auth), subject)
        return await self._stored(profile, owner, _principal(profile, caller), renew, own or "")

    async def _stored(
        self, profile: Profile, owner: str, principal: str, renew: Renew, *hidden: str
    ) -> Lease:
        place = profile.place(owner)
        token = await self.tokens.get(place, renew)
        if token is None:
            raise Forbidden(
                f"the user has not connected their account to {place.server!r}, or the connection has ended",
                code="not_connected",
                hint=f"they can connect it at {await self.public_url()}/connect/{quote(place.server)}",
            )
        known = self._leases.get(place)
        if known is None or known[:2] != (profile, token):
            if len(self._leases) >= MAX_CACHED_LEASES:
                self._leases.clear()
            hide = [*profile.secrets, *hidden, token.access, token.refresh or "", token.previous or ""]
            lease = Lease(
                profile.headers(f"Bearer {token.access}"),
                # A user who connects again may have chosen another account.
                f"{principal}/{token.connected_at}" if token.connected_at else principal,
                Redactor(hide).redact,
                on_rejected=partial(self.tokens.reject, place, token),
            )
            known = self._leases[place] = (profile, token, lease)
        return known[2]

    async def _signed(
        self, profile: Profile, auth: Credential, caller: Caller | None, action: str, resource: str | None
    ) -> Lease:
        url = public_part(profile.target)
        claims = {
            "aud": audience(profile.target, auth.audience or url),
            "action": action,
            "resource": resource,
            "run": caller and caller.run,
            "cnf": self.signer.confirmation() if auth.dpop else None,
        }
        token = await self.signer.sign(ACCESS, profile.target, caller, claims)
        return Lease(
            profile.headers(f"{'DPoP' if auth.dpop else 'Bearer'} {token}"),
            _principal(profile, caller),
            lambda data: profile.static.redact(self.signer.redact(token, data)),
            prove=partial(self.signer.proof, token, url) if auth.dpop else None,
        )


def user_of(target: Target, user: str | None) -> str:
    if user is None:
        raise Forbidden(
            f"{target.name!r} uses each user's own account, and this credential names no user",
            code="user_required",
            hint="sign in, or use a key that was made with --user",
        )
    return user


def _principal(profile: Profile, caller: Caller | None) -> str:
    if caller is None:
        return SHARED
    return profile.pseudonym(caller.user) if caller.user else caller.key or caller.credential
