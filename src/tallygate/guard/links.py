"""Web addresses in a reply. A client fetches an image unasked, so its address is a way out for data."""

import re
from collections.abc import Sequence

from tallygate.core import markup, wildcards
from tallygate.guard.given import Given
from tallygate.scan import Shape, Shapes
from tallygate.scan.sieve import beginnings

_IN_ADDRESS = r"""[^\s<>"'`()\[\]\x{3000}-\x{303f}\x{ff00}-\x{ffef}]"""
_LAST_IN_ADDRESS = _IN_ADDRESS.replace("[^", r"[^.,;:!?*\\")
_ALT = r"(?:\\.|[^\[\]\\]|\[[^\[\]]*\])*"

IMAGES = Shapes(
    Shape(
        "image",
        rf"!\[{_ALT}\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\))+)",
        rf"!(?:\[{_ALT}(?:\\|\[[^\[\]]*|\](?:\(\s*<?(?:[^\s()<>]|\([^\s()]*\))*(?:\([^\s()]*)?)?)?)?",
    )
)
#: Occurs in any JSON with a string that holds an image, or that ends with what could start one.
IMAGE_IN_JSON = r'![\["]'

_ADDRESS = rf"((?i:https?://|www\.){_IN_ADDRESS}*{_LAST_IN_ADDRESS})"
_OPEN_ADDRESS = rf"(?i:{beginnings(['http://', 'https://', 'www.'])}|(?:https?://|www\.){_IN_ADDRESS}*)"
LINKS = Shapes(
    Shape("link", _ADDRESS, _OPEN_ADDRESS),
    # An address with no scheme takes the page's.
    Shape(
        "link",
        rf"""(?:\]\(|\]: ?|=["']?)(//{_IN_ADDRESS}*{_LAST_IN_ADDRESS})""",
        rf"""(?:\](?:\(|: ?)?|=["']?)(?:/|//{_IN_ADDRESS}*)?""",
    ),
)

_PARTS = re.compile(r"(?:https?:|(?=//|www\.))/*([^/?#]*)([^?#]*)\??([^#]*)", re.IGNORECASE)
#: The `#` of an escape such as `&#104;` begins none.
_FRAGMENT = re.compile(rb"(?<!&)#")
#: What honest addresses pass as options: `style=flat`, `w=200`.
_OPTION = re.compile(r"(?:[A-Za-z_]{1,16}=)?(?:[a-z-]{0,16}|\d{1,3})")
_OPAQUE = re.compile(r"[A-Za-z0-9+=]{16,}|\d{9}|%40|\w@[A-Za-z]|(?:%\w\w[^%/]*){3}")


def _parts(address: bytes) -> re.Match[str] | None:
    """Markdown encodes a backslash, so one in a host's name does not end it."""
    text = markup.unescaped(address.decode())
    return _PARTS.match(text) or _PARTS.match(markup.as_followed(text))


class Addresses:
    def __init__(self, given: Given, hosts: Sequence[str]) -> None:
        self._given = given
        self._hosts = hosts

    def is_new(self, address: bytes) -> bool:
        """It leads to the web, to no allowed host, and was not given."""
        parts = _parts(address)
        if parts is None:
            return False
        host = parts[1].lower()
        if re.fullmatch(r"[a-z0-9.-]+", host) and wildcards.best_match(self._hosts, host):
            return False
        return not self._given.has(_FRAGMENT.split(address, 1)[0].rstrip(b"/"))

    def carries_data(self, address: bytes) -> bool:
        parts = _parts(address)
        if parts is None:
            return False
        plain = all(map(_OPTION.fullmatch, parts[3].split("&"))) and not _OPAQUE.search(parts[1] + parts[2])
        return not plain and self.is_new(address)
