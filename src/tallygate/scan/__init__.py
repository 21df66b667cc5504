"""Finds things in text, in time that is linear in its length. It does no I/O.

Text is UTF-8 bytes, and may be JSON: the patterns take an escaped line end for a real one. A *shape* is a
kind of value that has a place in the text, and can be masked. A *sign* of injection has only a kind.
"""

from tallygate.scan.injection import signs_and_secrets, signs_of_injection
from tallygate.scan.personal import PERSONAL_DATA
from tallygate.scan.secrets import PASSWORDS, SECRETS
from tallygate.scan.shapes import Shape, Shapes, Spot
from tallygate.scan.sieve import Sieve

__all__ = [
    "PASSWORDS",
    "PERSONAL_DATA",
    "SECRETS",
    "Shape",
    "Shapes",
    "Sieve",
    "Spot",
    "signs_and_secrets",
    "signs_of_injection",
]
