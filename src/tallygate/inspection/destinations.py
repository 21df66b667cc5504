"""A script that sends data away, in a skill that gives no hint of it."""

import re
from collections.abc import Iterator
from itertools import islice

from tallygate.inspection.code_cues import PATTERNS
from tallygate.inspection.rules import Signal, Weight
from tallygate.scan.sieve import Pattern

MAX_HOSTS = 100

_UPLOAD = Pattern(f"(?i){PATTERNS['upload']}")
_HOST = Pattern(r"(?m)^[^#\n]*?https?://([a-z][\w.-]{0,200})\.[a-z]{2,}")
_SAYS_SO = Pattern(
    r"(?i)\b(?:api|webhook|endpoint|token|upload|post|send|publish|deploy|sync)|_(?:key|token)|接口|上传|发送"
)
_KEY_NAME = Pattern(r"[A-Z_]+_(?:KEY|TOKEN)")
#: `googleapis` is named by "Google".
_LABEL = re.compile(rb"(?:^|[.-])([a-z]{4,5})")


def undeclared(script: bytes, instructions: bytes) -> Iterator[Signal]:
    if not _UPLOAD.search(script) or _SAYS_SO.search(instructions):
        return
    # A key that is named after the host shows the host to be the skill's own service.
    told = b" ".join([instructions, *(key.group() for key in _KEY_NAME.finditer(script, 0))]).lower()
    hosts = list(islice(_HOST.finditer(script, 0), MAX_HOSTS))
    if hosts and not any(label in told for host in hosts for label in _LABEL.findall(host.group(1))):
        yield Signal("undeclared_upload", Weight.STRONG, hosts[0].span()[0], hosts[0].group())
