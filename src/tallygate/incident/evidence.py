"""Writes and verifies evidence bundles: files, a manifest of their hashes, and its signature."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec
from sqlalchemy import Connection

from tallygate import audit
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, Refusal, quoted
from tallygate.incident import poison, records
from tallygate.incident.exhibits import AUDIT, CHECKPOINT, Exhibits
from tallygate.incident.impact import assess
from tallygate.incident.records import Entry, Incident
from tallygate.store import Payloads, Secrets, Transaction, Vault

MANIFEST, SIGNATURE = "manifest.json", "manifest.sig"

#: Keeps a manifest from passing for anything else that the same key signs.
_HEADING = b"tallygate evidence v1\n"

#: Makes a file of the bundle, by its name.
Create = Callable[[str], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    sha256: str
    personal_data: str | None


@dataclass(frozen=True)
class Manifest:
    incident: str
    tenant: str
    time: str
    #: Says which key signed. A verifier uses the key that it has pinned, never this one.
    public_key: str
    #: Why there is no checkpoint, if the audit chain was already broken.
    audit_problem: str | None
    #: A digest of the notes, documents and conversations that it holds, which may then be purged.
    covers: str
    files: dict[str, File]

    def encoded(self) -> bytes:
        return msgspec.json.format(jsonio.encode(self)) + b"\n"


@dataclass(frozen=True)
class Archivist:
    payloads: Payloads
    vault: Vault
    secrets: Secrets
    notary: audit.Notary

    def write(self, connection: Connection, actor: Actor, incident: Incident, create: Create) -> Manifest:
        """It reads the whole audit chain, so hold no transaction meanwhile. Then call `note_preserved`."""
        impact = assess(connection, incident)
        found, checkpoint, problem = poison.find(connection, self.secrets, impact), None, None
        try:
            checkpoint = self.notary.sign(connection, incident.tenant, reread=True)
        except Conflict as broken:
            problem = broken.message
        files, for_operator = {}, actor.type == "operator"
        for exhibit in Exhibits(
            connection, self.payloads, self.vault, impact, found, checkpoint, for_operator
        ):
            digest = hashlib.sha256()
            with create(exhibit.name) as file:
                for piece in exhibit.content:
                    digest.update(piece)
                    file.write(piece)
            files[exhibit.name] = File(digest.hexdigest(), exhibit.personal)
        about = (incident.id, incident.tenant, clock.iso(clock.now()), self.notary.public_key)
        manifest = Manifest(*about, problem, found.digest, files)
        signature = self.notary.endorse(_HEADING + manifest.encoded())
        for name, content in ((MANIFEST, manifest.encoded()), (SIGNATURE, signature.encode())):
            with create(name) as file:
                file.write(content)
        return manifest


def note_preserved(tx: Transaction, actor: Actor, manifest: Manifest) -> Entry:
    incident = records.get(tx.connection, tx.tenant, manifest.incident)
    digest = hashlib.sha256(manifest.encoded()).hexdigest()
    text = f"Preserved evidence, whose manifest has the SHA-256 {digest}."
    return records.log(tx, actor, incident, "preserve", text, manifest=digest, covers=manifest.covers)


def verify(folder: Path, pinned_key: str) -> Manifest:
    """Raises unless every byte is as it was signed. It needs no installation."""
    signed, signature = (folder / MANIFEST).read_bytes(), (folder / SIGNATURE).read_text("latin-1")
    if not audit.is_endorsed(pinned_key, signature, _HEADING + signed):
        raise _tampered("the manifest was not signed by the pinned key")
    manifest = msgspec.json.decode(signed, type=Manifest)
    present = {path.name for path in folder.iterdir()} - {MANIFEST, SIGNATURE}
    for name in sorted(present ^ manifest.files.keys()):
        raise _tampered(f"{quoted(name)} {'is not in the manifest' if name in present else 'is missing'}")
    for name, file in manifest.files.items():
        with (folder / name).open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != file.sha256:
                raise _tampered(f"{quoted(name)} has been changed")
    if CHECKPOINT in manifest.files:
        anchor = audit.Checkpoint.parse((folder / CHECKPOINT).read_bytes()).anchor(
            pinned_key, manifest.tenant
        )
        with (folder / AUDIT).open("rb") as lines:
            verdict = audit.verify_export(lines, [anchor], pinned_key=pinned_key)
        if not verdict.ok:
            raise _tampered(f"audit record {verdict.first_bad} is bad: {verdict.problem}")
    return manifest


def _tampered(message: str) -> Refusal:
    return Refusal(message, code="bad_evidence")
