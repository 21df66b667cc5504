"""A query as it is kept in the payload store, so that its decision can be explained and replayed."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tallygate.core import jsonio
from tallygate.core.decisions import Resource
from tallygate.policy.query import Query

#: Of one call's arguments, and again of its object's facts. The largest arguments are left out first.
MAX_RECORDED_BYTES = 64 * 1024
MAX_OMITTED_NAMES = 100
MAX_NAME_LENGTH = 200


class _Recorded(Query, frozen=True):
    #: msgspec cannot tell text from a Decimal among a resource's facts.
    resource: Any = None


def encode(query: Query) -> bytes:
    if query.caller.token:
        query = replace(query, caller=replace(query.caller, token=None))
    content = jsonio.encode(query)
    return content if len(content) <= MAX_RECORDED_BYTES else jsonio.encode(_shortened(query))


def decode(content: bytes) -> Query:
    fields = asdict(msgspec.convert(jsonio.parse(content, "a recorded query", exact=True), _Recorded))
    fields["resource"] = fields["resource"] and Resource(**fields["resource"])
    return Query(**fields)


def _shortened(query: Query) -> Query:
    if query.resource:
        query = replace(query, resource=replace(query.resource, facts=_smallest(query.resource.facts)))
    if not query.arguments:
        return query
    kept = _smallest(query.arguments)
    omitted = [name[:MAX_NAME_LENGTH] for name in query.arguments if name not in kept]
    return replace(query, arguments=kept, omitted=tuple(omitted[:MAX_OMITTED_NAMES]))


def _smallest(members: jsonio.Json) -> jsonio.Json:
    kept, room = {}, MAX_RECORDED_BYTES
    for size, name in sorted((len(jsonio.encode(member)), member[0]) for member in members.items()):
        if (room := room - size) < 0:
            break
        kept[name] = members[name]
    return kept
