"""The names that `/mcp` gives to tools and prompts."""

import hashlib
import re

from tallygate.core import jsonio

#: What model APIs accept as a tool's name.
_PORTABLE = re.compile(r"[A-Za-z0-9_-]{1,64}")
_DIGEST_CHARACTERS = 12


def merged_name(server: str, name: str) -> str:
    """`server__name` where that is portable and has one reading, and else a shortened name with a digest.

    It depends on nothing else, so no other server or tool can change it. The second form has no `__`.
    """
    plain = f"{server}__{name}"
    if plain.index("__") == len(server) and _PORTABLE.fullmatch(plain):
        return plain
    digest = hashlib.sha256(jsonio.encode([server, name])).hexdigest()[:_DIGEST_CHARACTERS]
    readable = re.sub(r"[^A-Za-z0-9-]+", "_", f"{server[:20]}_{name}")[: 63 - _DIGEST_CHARACTERS]
    return f"{readable.rstrip('_')}_{digest}"
