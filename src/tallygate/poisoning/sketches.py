"""Reduces a text to a few keyed hashes, which is all that the signals see of it."""

import heapq
import re
import unicodedata
import zlib
from hashlib import blake2b
from itertools import islice, pairwise
from typing import NamedTuple

from tallygate.store import Secrets

#: Of one item.
MAX_CHARACTERS = 20_000
MAX_NAMES = 200
SAMPLES = 16

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
#: A link's host, an address's domain, an account number, or a name of several words.
_NAME = re.compile(
    r"(?:://|\bwww\.|@)([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})"
    r"|\b([A-Z]{2}\d\d[A-Z0-9]{11,30}|[A-Z][a-z]{1,30}(?: [A-Z][a-z]{1,30}){1,3})\b"
)


class Sketch(NamedTuple):
    #: Its pairs of words that hash lowest. Texts that are alike share most of them.
    samples: list[int]
    #: Its entities and links.
    names: list[int]
    instructs: bool
    writer: str | None


def sketch(secrets: Secrets, tenant: str, text: str, *, instructs: bool, writer: str | None = None) -> Sketch:
    """`instructs` says whether the caller found phrases in it that give orders to a model.

    A `writer` is an id that is safe to show. Its rate is watched, and its items are compared only with one
    another, since many users honestly say the same thing.
    """
    key = secrets.key(f"poisoning/{tenant}")

    def keyed(value: str) -> int:
        return int.from_bytes(blake2b(value.encode(), key=key, digest_size=4).digest())

    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])
    words = ["", *_WORD.findall(text.casefold())]
    pairs = {zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}
    samples = [keyed(f"{writer}/{pair}") for pair in heapq.nsmallest(SAMPLES, pairs)]
    names = dict.fromkeys((found[1] or found[2]).lower() for found in _NAME.finditer(text))
    return Sketch(samples, [keyed(name) for name in islice(names, MAX_NAMES)], instructs, writer)
