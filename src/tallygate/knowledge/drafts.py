"""A file that has passed its checks, ready to be stored. Making one does no I/O."""

from hashlib import sha256
from typing import NamedTuple

from tallygate import poisoning, scan
from tallygate.knowledge import words
from tallygate.knowledge.formats.content import Content
from tallygate.knowledge.splitting import Piece, split
from tallygate.knowledge.uploads import Upload
from tallygate.knowledge.views import Finding
from tallygate.store import Secrets

MAX_FINDINGS_OF_A_KIND = 20
_EXCERPT_CHARACTERS = 300
#: A phrase may straddle two passages.
_OVERLAP = 200


class Draft(NamedTuple):
    upload: Upload
    format: str
    sha256: str
    signed: bool
    title: str
    sketch: poisoning.Sketch
    pieces: list[Piece]
    terms: list[str]
    findings: list[Finding]
    #: One for each piece, from the model route `embedded_with`.
    vectors: list[bytes] | None = None
    embedded_with: str | None = None


def draft_of(
    secrets: Secrets, tenant: str, upload: Upload, kind: str, data: bytes, signed: bool, content: Content
) -> Draft:
    title, pieces = upload.title or content.title or upload.name.stem, list(split(content.text))
    terms = [words.of_passage(tenant, f"{title} {piece.heading} {piece.text}") for piece in pieces]
    findings = _findings(content, f"{title}\n{upload.source}", pieces)
    instructs = any(finding.kind == "instructions" for finding in findings)
    sketch = poisoning.sketch(secrets, tenant, content.text, instructs=instructs)
    return Draft(upload, kind, sha256(data).hexdigest(), signed, title, sketch, pieces, terms, findings)


def _findings(content: Content, labels: str, pieces: list[Piece]) -> list[Finding]:
    texts = [labels, *(content.text[p.start : p.start + len(p.text) + _OVERLAP] for p in pieces)]
    by_kind = {
        "hidden_text": content.hidden,
        "unread": content.unread,
        "instructions": [text for text in texts if scan.signs_of_injection(text.encode())],
        "secret": sorted({found.kind for found in scan.SECRETS.find(content.text.encode())}),
    }
    return [
        Finding(kind=kind, excerpt=excerpt[:_EXCERPT_CHARACTERS])
        for kind, excerpts in by_kind.items()
        for excerpt in excerpts[:MAX_FINDINGS_OF_A_KIND]
    ]
