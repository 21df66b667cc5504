"""Gets vectors from a model route, in metered calls."""

import math
from array import array
from collections.abc import Sequence
from importlib.util import find_spec

import msgspec

from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, UpstreamFailed, how_to_install
from tallygate.models import ModelCalls
from tallygate.models.dialects import EMBEDDINGS
from tallygate.models.request import Request

TEXTS_PER_CALL = 32


class _Item(msgspec.Struct):
    index: int
    embedding: list[float]


class _Reply(msgspec.Struct):
    data: list[_Item]


async def embed(calls: ModelCalls, caller: Caller, route: str, texts: Sequence[str]) -> list[bytes]:
    """Each is 32-bit floats, of length one."""
    if find_spec("numpy") is None:
        raise Refusal(
            "search by meaning needs numpy",
            code="missing_extra",
            hint=how_to_install("embeddings"),
        )
    vectors: list[bytes] = []
    for start in range(0, len(texts), TEXTS_PER_CALL):
        body = jsonio.encode({"model": route, "input": texts[start : start + TEXTS_PER_CALL]})
        request = Request(body, {b"x-tallygate-feature": b"knowledge"}, on_behalf=True)
        answer, _ = await calls.call(caller, EMBEDDINGS, request)
        if answer.status != 200:
            raise UpstreamFailed(f"the embedding model's provider answered {answer.status}")
        try:
            items = msgspec.json.decode(answer.body, type=_Reply).data
        except jsonio.UNREADABLE:
            items = []
        vectors += (_unit(item.embedding) for item in sorted(items, key=lambda item: item.index))
    if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
        raise UpstreamFailed("the embedding model did not return a vector of one size for each text")
    return vectors


def _unit(values: list[float]) -> bytes:
    length = math.hypot(*values) or 1
    return array("f", [value / length for value in values]).tobytes()
