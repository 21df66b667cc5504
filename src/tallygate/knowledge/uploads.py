"""What is said about a file that is sent in, and the checks that come before it is opened."""

import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import unquote

from pydantic import BeforeValidator, Field, model_validator

from tallygate.config.fields import mistake
from tallygate.config.knowledge import Format, Knowledge
from tallygate.core import clock
from tallygate.core.errors import Forbidden, Refusal, TooLarge, quoted
from tallygate.core.signatures import is_signed
from tallygate.knowledge.access import ALWAYS, NEVER, Access, Line, Principal

MAX_SOURCE_CHARACTERS = 500

_SUFFIXES: dict[Format, str] = {
    "text": ".txt .text .csv .tsv .json .yaml .yml .rst .log",
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "pdf": ".pdf",
    "docx": ".docx",
    "image": ".png .jpg .jpeg .tif .tiff",
}
FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def _iso_time(value: Any) -> Any:
    """Pydantic alone would read `2027` as seconds since 1970."""
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (ValueError, TypeError):
        hint = "write it like 2027-01-31 or 2027-01-31T09:00+08:00"
        raise mistake(f"{quoted(value)} is not a date", hint=hint) from None
    if not 1900 < moment.year < 9999:
        raise mistake(f"{quoted(value)} is out of range", hint="use a year from 1901 to 9998, or no date")
    return moment


Time = Annotated[datetime, BeforeValidator(_iso_time)]


class Upload(Access):
    source: Annotated[Line, Field(max_length=MAX_SOURCE_CHARACTERS)]
    """Where it is from: a path or a URL. The same source and owner again make a new version."""
    owner: Principal | None = None
    """The user whose own document it is. It is private to them, and erased with their data."""
    title: Line | None = None
    """Default: the file's own, or its name."""
    format: Format | None = None
    """Default: by the source's suffix."""
    encoding: str = Field(default="utf-8-sig", max_length=40, pattern=r"^[\w-]+$")
    """Of text, Markdown and HTML."""
    effective_from: Time | None = None
    """It is not found before this. A time with no zone is UTC."""
    effective_until: Time | None = None
    """It is not found from this time on."""
    signature: str | None = Field(default=None, max_length=200)
    """Ed25519 over the file's bytes, in Base64."""
    publish: bool = False
    """Publish it at once, unless it needs a review."""

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        start, end = self.period
        if start >= end:
            raise mistake("this is not after 'effective_from'", "effective_until")
        return self

    @property
    def period(self) -> tuple[int, int]:
        start, end = self.effective_from, self.effective_until
        return clock.from_datetime(start) if start else ALWAYS, clock.from_datetime(end) if end else NEVER

    @property
    def origin(self) -> str:
        """Its site or top folder. An alert may show this, so a user's own paths are left out."""
        if self.owner:
            return "users' own documents"
        shared = re.match(r"[^/]*://(?:[^/?#]*@)?([^/?#]*)|/?([^/]*)/", self.source)
        return (shared and (shared[1] or shared[2])) or "single files"

    @property
    def name(self) -> PurePosixPath:
        is_url = "://" in self.source
        return PurePosixPath(re.split("[?#]", self.source)[0] if is_url else self.source)


def check_size(max_megabytes: float, size: int) -> None:
    if size > max_megabytes * 2**20:
        raise TooLarge(
            f"the file is over the limit of {max_megabytes:g} MiB",
            hint="split it, or raise 'max_file_megabytes'",
        )
    if not size:
        raise Refusal("the file is empty", code="no_text")


def check_origin(settings: Knowledge, upload: Upload, data: bytes) -> bool:
    """Returns whether it is signed. A signature that is given must hold, whatever the source."""
    if ".." in re.split(r"[/\\]", unquote(upload.source)):
        raise Refusal("the source has '..' in it", hint="write the path or URL that it stands for")
    if upload.signature is not None:
        if not any(is_signed(key, upload.signature, data) for key in settings.signing_keys):
            raise Forbidden("none of the 'signing_keys' made this signature", code="bad_signature")
        return True
    if (settings.sources is not None or settings.signing_keys) and not settings.source(upload.source):
        raise Forbidden(
            f"the source {quoted(upload.source)} is not allowed",
            code="source_not_allowed",
            hint="list it under 'sources', or send a signature",
        )
    return False


def format_of(settings: Knowledge, upload: Upload) -> Format:
    kind = upload.format or FORMATS.get(upload.name.suffix.lower())
    if kind is None:
        raise Refusal(
            f"{quoted(upload.name.name)} does not end like a file that can be read",
            code="unsupported_format",
            hint=f"save it as one of these, or name its format: {', '.join(_SUFFIXES)}",
        )
    if settings.formats is not None and kind not in settings.formats:
        raise Refusal(f"{kind} is not among this tenant's 'formats'", code="unsupported_format")
    return kind
