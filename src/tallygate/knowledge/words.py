"""Turns text into the tokens that both databases index, so that they find the same passages.

A token is a hash that covers the tenant's name. No two tenants share an entry of the index, so neither the
result of a search nor its duration depends on another's documents.
"""

from base64 import b32hexencode
from functools import lru_cache
from hashlib import blake2b

from tallygate.scan.words import words


def of_passage(tenant: str, text: str) -> str:
    """Every occurrence, each after a space."""
    return " ".join(["", *(_token(tenant, word) for word in words(text, characters_too=True))])


def of_query(tenant: str, text: str) -> list[str]:
    return list(dict.fromkeys(_token(tenant, word) for word in words(text)))


def tag(tenant: str, kind: str, value: str) -> str:
    """A token for a fact about a passage. It is longer than a word's, so no text can spell one."""
    return _hashed(f"{tenant}\n{kind}\n{value}", 15)


@lru_cache(maxsize=65_536)
def _token(tenant: str, word: str) -> str:
    return _hashed(f"{tenant}\n{word}", 5)


def _hashed(text: str, size: int) -> str:
    return b32hexencode(blake2b(text.encode(), digest_size=size).digest()).decode().lower()
