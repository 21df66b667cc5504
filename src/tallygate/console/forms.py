"""Reads what a browser sent."""

from urllib.parse import urlsplit

from starlette.datastructures import QueryParams
from starlette.requests import Request

from tallygate.core.errors import Forbidden, Refusal, TooLarge, quoted

MAX_FORM_BYTES = 2**20
MAX_FIELDS = 2000


class Fields(QueryParams):
    """Of a form or a query."""

    def text(self, name: str) -> str:
        """Empty if it is missing. A browser sends each line break as CRLF."""
        return self.get(name, "").replace("\r\n", "\n").strip()

    def names(self, name: str) -> list[str]:
        """The entries of a list with commas or line breaks."""
        return [entry.strip() for entry in self.text(name).replace("\n", ",").split(",") if entry.strip()]

    def lines(self, name: str) -> list[str]:
        """For names that may have commas in them."""
        return [line.strip() for line in self.text(name).split("\n") if line.strip()]

    def filled(self, *names: str) -> dict[str, object]:
        """Those that are not empty, for `config.loader.checked`."""
        return {name: self.text(name) for name in names if self.text(name)}

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 19):
            raise Refusal(f"{quoted(text)} is not a whole number")
        return int(text) if text else None


async def read(request: Request, public_url: str) -> Fields:
    _refuse_other_sites(request, public_url)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise TooLarge(f"a form may take at most {MAX_FORM_BYTES >> 20} MiB")
    if body.count(b"&") >= MAX_FIELDS:
        raise TooLarge(f"a form may have at most {MAX_FIELDS:,} fields")
    if b"%00" in body or b"\0" in body:
        raise Refusal("the form has a NUL character in it")
    return Fields(body.decode(errors="replace"))


def _refuse_other_sites(request: Request, public_url: str) -> None:
    """This also covers signing in, where another site could post its own key and show its own text."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    ours = (request.headers.get("host"), urlsplit(public_url).netloc)
    if site != "same-origin" and (site or (origin and origin.partition("://")[2] not in ours)):
        raise Forbidden("this form was sent from another site", code="cross_site")
