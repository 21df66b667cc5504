"""Signs checkpoints with a key that the database never sees, and checks them."""

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from sqlalchemy import Connection

from tallygate.audit.verify import Anchor, verify_store
from tallygate.core import clock, jsonio
from tallygate.core.errors import Conflict, Refusal, quoted
from tallygate.store import Home, Secrets
from tallygate.store.home import write_private


class Checkpoint(msgspec.Struct, frozen=True):
    tenant: str
    seq: int
    hash: str
    time: str
    #: Says which key signed. A verifier uses the key that it has pinned, never this one.
    public_key: str
    signature: str = ""

    @classmethod
    def parse(cls, data: bytes) -> "Checkpoint":
        try:
            return msgspec.convert(jsonio.parse(data, "the checkpoint"), cls)
        except msgspec.ValidationError as error:
            raise Refusal(f"this is not a checkpoint: {error}") from None

    def signed_bytes(self) -> bytes:
        return f"tallygate checkpoint v1\n{self.tenant}\n{self.seq}\n{self.hash}\n{self.time}\n".encode()

    def anchor(self, pinned_key: str) -> Anchor:
        """What this checkpoint vouches for, if `pinned_key` signed it."""
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(pinned_key))
        except ValueError:
            raise Refusal(f"{quoted(pinned_key)} is not a public key", hint="it has 64 hex digits") from None
        try:
            key.verify(bytes.fromhex(self.signature), self.signed_bytes())
        except (InvalidSignature, ValueError):
            raise Refusal("the checkpoint was not signed by the pinned key", code="bad_signature") from None
        return Anchor(self.tenant, self.seq, self.hash)


class Notary:
    """Keeps each tenant's last checkpoint in the home, out of reach of whoever can edit the database."""

    def __init__(self, home: Home, secrets: Secrets) -> None:
        self._home = home
        self._key = Ed25519PrivateKey.from_private_bytes(secrets.key("checkpoints"))
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def last(self, tenant: str) -> list[Anchor]:
        path = self._home.path / "checkpoints" / f"{tenant}.json"
        return [Checkpoint.parse(path.read_bytes()).anchor(self.public_key)] if path.exists() else []

    def sign(self, connection: Connection, tenant: str) -> Checkpoint:
        verdict = verify_store(connection, tenant, self.last(tenant))
        if not verdict.ok:
            raise Conflict(
                f"no checkpoint was signed, because record {verdict.first_bad} is bad: {verdict.problem}",
                code="chain_broken",
            )
        draft = Checkpoint(tenant, verdict.events, verdict.head, clock.iso(clock.now()), self.public_key)
        checkpoint = msgspec.structs.replace(draft, signature=self._key.sign(draft.signed_bytes()).hex())
        write_private(self._home.folder("checkpoints") / f"{tenant}.json", jsonio.encode(checkpoint))
        return checkpoint
