"""TOML from outside."""

import tomllib
from typing import TypeVar

import msgspec
import re2  # type: ignore[import-untyped]

T = TypeVar("T")

#: The parser's time and memory grow with the square of a dotted key's length.
MAX_KEY_PARTS = 32

_LONG_KEY = re2.compile(rf"""(?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){{{MAX_KEY_PARTS}}}""")


def load(text: str, shape: type[T]) -> T:
    if _LONG_KEY.search(text):
        raise ValueError(f"a key has over {MAX_KEY_PARTS} parts")
    return msgspec.convert(tomllib.loads(text), shape)
