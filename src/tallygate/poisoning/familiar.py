"""Which hashes have been seen lately, in a fixed space: two generations of a Bloom filter."""

from msgspec import Struct

_BYTES = 8192
_GENERATION = 6000


class Familiar(Struct, omit_defaults=True):
    young: bytearray = bytearray()
    old: bytearray = bytearray()
    held: int = 0

    def learn(self, value: int) -> bool:
        """Whether this 32-bit hash is new. A few new ones in a hundred pass for known."""
        places = (divmod(value >> 16, 8), divmod(value & 0xFFFF, 8))
        young, old = (
            bool(bits) and all(bits[byte] >> bit & 1 for byte, bit in places)
            for bits in (self.young, self.old)
        )
        if not young:
            if self.held % _GENERATION == 0:
                self.old, self.young = self.young, bytearray(_BYTES)
            self.held += 1
            for byte, bit in places:
                self.young[byte] |= 1 << bit
        return not (young or old)
