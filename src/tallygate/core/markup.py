"""Text as a Markdown renderer or a browser reads it."""

import html
import re

#: A name needs its semicolon, since `?a=1&copy=2` is left alone in an address.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&(#[xX]?)0*+([0-9A-Fa-f]{1,8});?|&[A-Za-z]{2,32};")
_IGNORED = re.compile(r"[\t\r\n]")
_BLANKS = "".join(map(chr, range(0x21)))


def unescaped(text: str) -> str:
    """Without Markdown's backslashes and HTML's character references."""
    return _ESCAPE.sub(_meant, text)


def as_followed(address: str) -> str:
    """A browser drops tabs and line breaks from an address, and takes a backslash for a slash."""
    return _IGNORED.sub("", address).strip(_BLANKS).replace("\\", "/")


def _meant(escape: re.Match[str]) -> str:
    if escape[2]:
        return html.unescape(f"&{escape[2]}{escape[3]}{';' * escape[0].endswith(';')}")
    return escape[1] or html.unescape(escape[0])
