"""Signs checkpoints with a key that the database never sees, and checks them."""

import fcntl
import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, func, select

from tallygate.audit.endorsement import is_endorsed
from tallygate.audit.tables import events, heads
from tallygate.audit.verify import Anchor, Verdict, verify_growth, verify_store
from tallygate.core import clock, jsonio
from tallygate.core.errors import Conflict, Refusal, Unavailable, quoted
from tallygate.store import Home, Secrets
from tallygate.store.home import write_private


@dataclass(frozen=True)
class Checkpoint:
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
            return msgspec.convert(jsonio.parse(data.removeprefix(BOM_UTF8), "the checkpoint"), cls)
        except msgspec.ValidationError as error:
            raise Refusal(f"this is not a checkpoint: {error}") from None

    def signed_bytes(self) -> bytes:
        return f"tallygate checkpoint v1\n{self.tenant}\n{self.seq}\n{self.hash}\n{self.time}\n".encode()

    def anchor(self, pinned_key: str, tenant: str | None = None) -> Anchor:
        """What this checkpoint vouches for, if `pinned_key` signed it, and for `tenant` if one is given."""
        if tenant not in (None, self.tenant):
            raise Refusal(f"the checkpoint is of {quoted(self.tenant)}, not of {tenant!r}")
        if not is_endorsed(pinned_key, self.signature, self.signed_bytes()):
            raise Refusal("the checkpoint was not signed by the pinned key", code="bad_signature")
        return Anchor(self.tenant, self.seq, self.hash)


class Notary:
    """Keeps each tenant's last checkpoint in the home, out of reach of whoever can edit the database."""

    def __init__(self, home: Home, secrets: Secrets) -> None:
        self._folder = home.path / "checkpoints"
        self._home = home
        self._key = Ed25519PrivateKey.from_private_bytes(secrets.key("checkpoints"))
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def endorse(self, data: bytes) -> str:
        """`data` must begin with a line that says what it is, so that it cannot pass for a checkpoint."""
        return self._key.sign(data).hex()

    def latest(self, tenant: str) -> Checkpoint | None:
        """As it is kept. `last` checks its signature."""
        path = self._folder / f"{tenant}.json"
        return Checkpoint.parse(path.read_bytes()) if path.exists() else None

    def last(self, tenant: str) -> list[Anchor]:
        if (checkpoint := self.latest(tenant)) is None:
            return []
        anchor = checkpoint.anchor(self.public_key, tenant)
        return [anchor._replace(source="the last checkpoint signed here")]

    def set_aside(self, tenant: str) -> None:
        """After a restore, which no later checkpoint can extend. The file stays as evidence."""
        path = self._folder / f"{tenant}.json"
        path.rename(f"{path}.before-{clock.now()}")

    def chains(self, connection: Connection) -> list[str]:
        """Every tenant that has a chain, or is known to have had one."""
        stored = {*connection.scalars(select(heads.c.tenant)), *_with_events(connection)}
        return sorted({*stored, *(path.stem for path in self._folder.glob("*.json"))})

    def verify(self, connection: Connection, tenant: str, anchors: Sequence[Anchor] = ()) -> Verdict:
        return verify_store(connection, tenant, [*anchors, *self.last(tenant)], self.public_key)

    def sign(self, connection: Connection, tenant: str, *, reread: bool = False) -> Checkpoint:
        """Unless told to `reread` the whole chain, it checks what was added since the last checkpoint."""
        folder = self._home.folder(self._folder.name)
        # Of two signers, the slower must not put its older checkpoint over the other's.
        with os.fdopen(os.open(folder / f"{tenant}.lock", os.O_CREAT, 0o600)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            last = [] if reread else self.last(tenant)
            grown = verify_growth(connection, last[0]) if last else None
            verdict = grown or self.verify(connection, tenant)
            if not verdict.ok:
                raise Conflict(
                    f"no checkpoint was signed, because record {verdict.first_bad} is bad: {verdict.problem}",
                    code="chain_broken",
                )
            draft = Checkpoint(tenant, verdict.events, verdict.head, clock.iso(clock.now()), self.public_key)
            checkpoint = replace(draft, signature=self.endorse(draft.signed_bytes()))
            try:
                write_private(folder / f"{tenant}.json", jsonio.encode(checkpoint))
            except OSError as error:
                message = f"the checkpoint could not be kept: {error.strerror}"
                raise Unavailable(message, code="store_unavailable") from error
        return checkpoint


def _with_events(connection: Connection) -> Iterator[str]:
    """One look into the index for each tenant. DISTINCT would read every event."""
    first = following = select(func.min(events.c.tenant))
    while (tenant := connection.scalar(following)) is not None:
        yield tenant
        following = first.where(events.c.tenant > tenant)
