"""A folder, a webhook and a bucket, as places for checkpoints."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tallygate import audit
from tallygate.alerts import webhook
from tallygate.config.checkpoints import Checkpoints
from tallygate.config.webhooks import Webhook
from tallygate.core.errors import Refusal
from tallygate.egress import ANYWHERE, Egress
from tallygate.incident.checkpoints.bucket import Bucket


@dataclass(frozen=True)
class Folder:
    address: str
    name = "folder"

    async def put(self, path: str, content: bytes) -> None:
        """With no rename, which a write-once mount would refuse."""

        def write() -> None:
            file = Path(self.address, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as new:
                new.write(content)

        try:
            await asyncio.to_thread(write)
        except OSError as error:
            raise Refusal(f"the folder cannot be written: {error.strerror}") from None

    async def read(self, tenant: str | None) -> dict[str, bytes]:
        return await asyncio.to_thread(in_folder, Path(self.address, tenant or ""))


class Receiver:
    name = "webhook"

    def __init__(self, egress: Egress, target: Webhook) -> None:
        self._egress = egress
        self._secret = target.secret
        self.address = target.webhook

    async def put(self, path: str, content: bytes) -> None:
        headers = webhook.signed(
            self._secret, f"checkpoint_{hashlib.sha256(path.encode()).hexdigest()[:32]}", content
        )
        await webhook.post(self._egress, self.address, ANYWHERE, content, headers)


Destination = Folder | Receiver | Bucket


@dataclass
class Kept:
    """What the destinations hold."""

    anchors: list[audit.Anchor] = field(default_factory=list)
    #: Files and objects that the pinned key did not sign.
    unsigned: list[str] = field(default_factory=list)

    def add(self, found: Mapping[str, bytes], pinned_key: str) -> None:
        for place, content in found.items():
            try:
                anchor = audit.Checkpoint.parse(content).anchor(pinned_key)
            except Refusal:
                self.unsigned.append(place)
            else:
                self.anchors.append(anchor._replace(source=f"the checkpoint {place}"))


def destinations(egress: Egress, settings: Checkpoints) -> list[Destination]:
    made = (
        Folder(settings.folder) if settings.folder else None,
        Receiver(egress, settings.webhook) if settings.webhook else None,
        Bucket(egress, settings.s3) if settings.s3 else None,
    )
    return [one for one in made if one]


async def fetch(settings: Checkpoints, tenant: str | None) -> dict[str, bytes]:
    """All of them, since the newest may have been signed over a chain that was already rewritten."""
    egress, found = Egress(), dict[str, bytes]()
    try:
        for destination in destinations(egress, settings):
            if not isinstance(destination, Receiver):
                found |= await destination.read(tenant)
    finally:
        await egress.close()
    return found


def in_folder(folder: Path) -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in sorted(folder.rglob("*.json"))}
