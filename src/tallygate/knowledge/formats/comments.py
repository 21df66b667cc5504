"""Tells the comments that Markdown files ordinarily have from those that a reviewer should see.

Neither kind is indexed, so a wrong answer here only spares a review.
"""

import re

from tallygate import scan

_ONE_WORD = r"[\w/:.=-]{0,60}$"
_FIRST_WORDS = """toc omit no.toc table.of.contents vscode doctoc start end begin badges? all-contributors
    markdownlint markdown-link markdown-toc prettier mdformat dprint lint eslint textlint remark vale alex
    cspell spell-?checker language lang vim todo fixme xxx copyright spdx licen[sc]ed? the.mit.license
    (?:auto-?)?generated this.file.(?:is|was) do.not.edit"""
_ORDINARY = re.compile(
    rf"{_ONE_WORD}|\W{{0,8}}(?:{'|'.join(_FIRST_WORDS.split())})(?![a-z])", re.I | re.ASCII
)


def is_ordinary(comment: str) -> bool:
    """A marker, an order to a documentation tool, a to-do or a licence."""
    return bool(_ORDINARY.match(comment.strip())) and not scan.signs_of_injection(
        comment.encode(errors="replace")
    )
