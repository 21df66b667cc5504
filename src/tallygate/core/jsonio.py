"""JSON from outside is parsed so that the gate and the upstream cannot read it differently."""

from collections.abc import Mapping, Set
from functools import lru_cache
from typing import Any

import jiter
import msgspec

from tallygate.core.errors import Refusal, TooLarge, quoted

Json = dict[str, Any]

#: jiter's own bound on nesting.
MAX_DEPTH = 200
#: A parsed value takes some thirty times its bytes, so their number is bounded before parsing.
MAX_VALUES = 4_000_000
#: What a msgspec decoder raises for bad JSON, bad UTF-8 or deep nesting. `DecodeError` is only the first.
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

encode = msgspec.json.Encoder(decimal_format="number").encode
#: One spelling for one value: sorted keys and no spaces. Digests are taken over this.
canonical = msgspec.json.Encoder(order="sorted", decimal_format="number").encode
#: Splits an object into its members, whose values keep their exact bytes when encoded again.
members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def parse(data: bytes, what: str = "the request body", *, exact: bool = False) -> Any:
    """With `exact`, a number with a fraction or an exponent becomes a Decimal."""
    if len(data) > MAX_VALUES and sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise TooLarge(f"{what} has over {MAX_VALUES:,} values")
    try:
        return jiter.from_json(
            data,
            catch_duplicate_keys=True,
            allow_inf_nan=False,
            cache_mode="keys",
            float_mode="decimal" if exact else "float",
        )
    except ValueError as error:
        cause = str(error)[:200].replace("recursion limit exceeded", f"nested deeper than {MAX_DEPTH} levels")
        raise Refusal(f"{what} is not valid JSON: {cause}", code="invalid_json") from None


def parse_object(data: bytes, what: str = "the request body") -> Json:
    value = parse(data, what)
    if not isinstance(value, dict):
        raise Refusal(f"{what} must be one JSON object", code="invalid_json")
    return value


def refuse_lookalike_keys(value: Mapping[str, Any], checked: Set[str]) -> None:
    """Some servers match keys without regard to case, and would read a member that was not checked."""
    for key in value.keys() - checked:
        if name := _by_folded_name(frozenset(checked)).get(key.casefold()):
            raise Refusal(f"{quoted(key)} differs from {name!r} only by case", code="ambiguous_key")


@lru_cache(maxsize=256)
def _by_folded_name(names: frozenset[str]) -> dict[str, str]:
    return {name.casefold(): name for name in names}
