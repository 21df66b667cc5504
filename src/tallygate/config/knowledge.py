"""Settings for knowledge."""

from typing import Literal

from pydantic import Field

from tallygate.config.fields import Clamd, PublicKey, Section
from tallygate.core import wildcards
from tallygate.core.labels import DataClass

Format = Literal["text", "markdown", "html", "pdf", "docx", "image"]
SourceTrust = Literal["low", "normal", "high"]

MAX_FILE_MEGABYTES = 64


class Source(Section):
    """What is known of a place that documents come from."""

    trust: SourceTrust = "normal"
    """It weighs in the ranking and is shown with each result. The text is untrusted at every level."""
    stale_after_days: int | None = Field(default=None, ge=1)
    """Results added longer ago than this are marked stale, and rank lower."""


class Embeddings(Section):
    """Search by meaning as well as by words. It needs the `embeddings` extra."""

    model: str
    """Its name under `models`. The calls are charged to the caller."""
    clearance: DataClass = DataClass.INTERNAL
    """More closely held documents are not sent to the model, and are found by their words only."""
    min_similarity: float = Field(default=0.3, ge=-1, le=1)
    """The cosine below which a passage is no match."""


class Knowledge(Section):
    """What may enter the knowledge base."""

    sources: dict[str, Source] | None = None
    """The allow-list, with `*` as a wildcard. Default: any source, unless there are `signing_keys`."""
    signing_keys: list[PublicKey] = Field(default_factory=list)
    """Ed25519 public keys. A file that one of them signed may come from a source that is not listed."""
    formats: list[Format] | None = None
    """The kinds of file that are taken. Default: all."""
    max_file_megabytes: float = Field(default=32, gt=0, le=MAX_FILE_MEGABYTES)
    """The size of one file."""
    max_passages: int = Field(default=1_000_000, ge=1)
    """In all versions of all documents."""
    clamd: Clamd | None = None
    """ClamAV's socket path, or HOST:PORT. Each file is scanned, and refused if that fails."""
    ocr: str | None = Field(default=None, pattern=r"^\w+(\+\w+)*$")
    """Tesseract's languages, such as `eng+chi_sim`. It reads images, and PDF pages that have no text."""
    review: Literal["flagged", "always"] = "flagged"
    """Which versions someone other than their sender must publish: those with findings, or all."""
    embeddings: Embeddings | None = None
    """Search by meaning."""

    def source(self, name: str) -> Source | None:
        pattern = wildcards.best_match(self.sources or {}, name)
        return self.sources[pattern] if self.sources and pattern is not None else None
