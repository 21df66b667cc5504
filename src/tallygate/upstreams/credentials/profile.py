"""What follows from a server's settings, worked out once."""

from collections.abc import Mapping

from tallygate.config.server_secrets import secrets_of
from tallygate.core import jsonio
from tallygate.store import Secrets
from tallygate.upstreams.credentials.lease import SHARED, Lease
from tallygate.upstreams.credentials.redaction import Redactor
from tallygate.upstreams.credentials.tokens import Place
from tallygate.upstreams.target import Target

#: What a user consented to. A change to any other setting, such as the client secret, keeps their connection.
_CONNECTION_SETTINGS = {"type", "authorize_url", "token_url", "client_id", "scopes", "audience", "resource"}


class Profile:
    def __init__(self, target: Target, keys: Secrets) -> None:
        self.target = target
        self.secrets = secrets_of(target.spec)
        self.static = Lease(target.spec.headers, SHARED, Redactor(self.secrets).redact)
        self._keys = keys
        self._binding = ""
        if auth := target.spec.auth:
            settings = auth.model_dump(include=_CONNECTION_SETTINGS if auth.type == "oauth" else None)
            self._binding = self.pseudonym([target.spec.url, target.reach.anywhere, settings])

    def pseudonym(self, value: object) -> str:
        """For a user's name, this is what the audit record calls them."""
        data = value.encode() if isinstance(value, str) else jsonio.canonical(value)
        return self._keys.fingerprint(self.target.tenant, data)

    def place(self, owner: str) -> Place:
        return Place(self.target.tenant, self.target.name, owner, self._binding)

    def headers(self, authorization: str) -> Mapping[str, str]:
        others = {name: v for name, v in self.target.spec.headers.items() if name.lower() != "authorization"}
        return {**others, "Authorization": authorization}
