"""What a result adds to its task: a label, and evidence for the values in it."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import Struct

from tallygate.config.contracts import Contract
from tallygate.config.flow import Flow as Rules
from tallygate.core import clock, jsonio, results
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.core.labels import Trust
from tallygate.core.paths import values_at
from tallygate.flow import echoes, finding, targets, vouching
from tallygate.flow.evidence import Batch, Evidence, Grade, Hasher, kinds_of
from tallygate.flow.labels import Label
from tallygate.flow.targets import Targets, named_keys
from tallygate.flow.tasks import Task
from tallygate.flow.values import MAX_VALUE_CHARACTERS, Value, canonical, leaves, several, words_of

#: Of one result. What lies beyond these limits is labelled all the same, but vouches for nothing.
MAX_VERIFIED_VALUES = 5000
MAX_SEEN_VALUES = 1000
MAX_SEEN_CHARACTERS = 200_000
MAX_PARSED_CHARACTERS = 2_000_000
_MAX_LOOKUP_ARGUMENTS = 4

#: The gateway's own tools that return passages.
_RETRIEVERS = frozenset({"knowledge/search", "knowledge/read"})
_WHOLE = {"": "auto"}
_ENVELOPES = ("result", "results", "items", "data", "records")
_SEARCH_WORDS = frozenset({"q", "query", "search", "keyword", "term", "text", "pattern", "filter"})


class Observation(Struct, frozen=True):
    rules: Rules
    #: None where nothing was read, or nothing needs remembering.
    label: Label | None = None
    lifetime: int | None = None
    seen: Batch | None = None
    verified: Sequence[Batch] = ()
    #: For each argument of a look-up of one record, the keys under which the user may have named it.
    asked_by: Sequence[Sequence[int]] = ()
    #: The result as clients will show it to their model.
    receipts: Batch | None = None
    from_tool: bool = False
    #: The recipients and links that a write put into the object which it returns.
    contents: Targets | None = None
    passages: Batch | None = None

    def apply(self, task: Task) -> None:
        if self.label is None:
            return
        labels, now = task.labels, task.tx.now
        labels.add(self.label, now, self.lifetime)
        labels.exposed |= self.from_tool and self.label.trust is Trust.UNTRUSTED
        if self.seen:
            task.keep(self.seen, Grade.WRITTEN)
        if self.receipts:
            task.keep(self.receipts)
        if self.passages:
            task.keep(self.passages)
        if self.contents and vouching.leads_astray(
            self.contents, task.evidence(vouching.keys_of(self.contents)), now
        ):
            self._disown(task)
            return
        chosen = self._asked_by_user(task)
        for evidence, keys in () if labels.saturated else self.verified:
            grade = Grade.VERIFIED if evidence.grade == Grade.LOOKED_UP and not chosen else evidence.grade
            until = now + self.lifetime if self.lifetime else 0
            task.keep(Batch(evidence._replace(grade=grade, until=until), keys), Grade.WRITTEN)

    def _disown(self, task: Task) -> None:
        """Sending a draft reaches whoever is in it, so no later listing may vouch for it either."""
        for evidence, keys in self.verified:
            marks = {mark: mark for mark in keys.values()}
            task.labels.saturated |= not task.keep(Batch(Evidence(Grade.WRITTEN, evidence.source), marks))

    def _asked_by_user(self, task: Task) -> bool:
        known = task.evidence([key for keys in self.asked_by for key in keys])
        return bool(self.asked_by) and all(
            any(found.grade == Grade.NAMED for key in keys for found in known[key]) for keys in self.asked_by
        )


def label_of(contract: Contract, source: str, result: Json | None, injection: bool) -> Label:
    """A list of verified fields leaves the rest of the result untrusted."""
    verified = contract.returns == _WHOLE and result is not None and not result.get("isError")
    trust = Trust.VERIFIED if verified and not injection else Trust.UNTRUSTED
    return Label(
        source, trust, contract.data_class, contract.purposes, contract.destinations, None, injection
    )


def lifetime_of(contract: Contract) -> int | None:
    return None if contract.expires_after is None else max(round(contract.expires_after * clock.SECOND), 1)


def observe(
    hasher: Hasher,
    rules: Rules,
    contract: Contract,
    label: Label,
    arguments: Json,
    result: Json | None,
    *,
    relayed: bool,
) -> Observation:
    """A `relayed` result is one that the hub hands to a client, and so may meet again at the model door."""
    lifetime, source = lifetime_of(contract), label.source
    if result is None or result.get("isError"):
        return Observation(rules, label, lifetime, from_tool=True)
    if _is_empty(result):
        return Observation(rules)
    texts, supplied = _renderings(result), echoes.traces(arguments)
    trusted = label.trust is Trust.VERIFIED
    receipts = None
    if relayed and trusted and sum(map(len, texts)) <= MAX_PARSED_CHARACTERS:
        receipts = hasher.batch(Grade.RELAYED, source, map(receipt, texts))
    if supplied is None:
        return Observation(rules, label, lifetime, receipts=receipts, from_tool=True)
    seen = None if trusted else sightings(hasher, source, texts, supplied)
    data = _data(result, contract) if (contract.returns or contract.creates) and not label.injection else None
    record = _one_record(data, arguments) if arguments else None
    verified = _verified(hasher, contract, source, data, record, supplied)
    asked_by = _asked_by(hasher, source, arguments) if verified and record else []
    contents = None
    if verified and contract.effect != "read":
        strict = contract.model_copy(update={"approval": "auto", "outbound": None})
        contents = targets.find(hasher, rules, strict, source, arguments, in_run=False)
    passages = None
    if relayed and source in _RETRIEVERS:
        ids = values_at(result, "structuredContent.results.id")
        passages = retrieval(hasher, source, islice(ids, MAX_VERIFIED_VALUES))
    return Observation(rules, label, lifetime, seen, verified, asked_by, receipts, True, contents, passages)


def retrieval(hasher: Hasher, source: str, passages: Iterable[str]) -> Batch:
    return hasher.batch(Grade.RETRIEVED, source, (("passage", passage) for passage in passages))


def sightings(hasher: Hasher, source: str, texts: Iterable[str], supplied: Container[str] = ()) -> Batch:
    text = "\n".join(text[:MAX_SEEN_CHARACTERS] for text in texts)[:MAX_SEEN_CHARACTERS]
    for escape in ("\\n", "\\r", "\\t", '\\"'):
        text = text.replace(escape, " ")
    traced = ((value, echoes.trace(value)) for value in islice(finding.destinations(text), MAX_SEEN_VALUES))
    keys = {hasher.key(*value): hasher.key("trace", mark) for value, mark in traced if mark not in supplied}
    return Batch(Evidence(Grade.SEEN, source), keys)


def receipt(text: str) -> tuple[str, str]:
    """Clients join and indent a result in their own ways."""
    return "result", "".join(text.split())


def parsed(text: str) -> Any:
    if len(text) <= MAX_PARSED_CHARACTERS and text.lstrip().startswith(("{", "[", '"')):
        with suppress(Refusal):
            return jsonio.parse(text.encode(), exact=True)
    return text


def _is_empty(result: Json) -> bool:
    return not any(value for name, value in result.items() if name != "resultType")


def _renderings(result: Json) -> list[str]:
    """Resources and prompts have no `content`, and are read as the JSON that they are."""
    rest = result.get("structuredContent") if "content" in result else result
    return ["\n".join(results.texts(result)), *([] if rest is None else [jsonio.encode(rest).decode()])]


def _data(result: Json, contract: Contract) -> Any:
    """Servers wrap a list or a string in an object, since older revisions of MCP allow nothing else."""
    data = result.get("structuredContent")
    if data is None:
        blocks = [parsed(text) for text in results.texts(result)[:MAX_VERIFIED_VALUES]]
        data = blocks[0] if len(blocks) == 1 else blocks
    names = {path.partition(".")[0] for path in (*contract.returns, *contract.creates)}
    if not isinstance(data, dict) or not names.isdisjoint({*data, "*"}):
        return data
    if len(data) == 1 and isinstance(data.get("result"), str):
        return parsed(data["result"])
    inner = [v for k, v in data.items() if isinstance(v, dict | list) and (len(data) == 1 or k in _ENVELOPES)]
    return inner[0] if len(inner) == 1 and "" not in names else data


def _one_record(data: Any, arguments: Json) -> Json | None:
    """A search's only hit is not one, since whoever wrote the matching text chose it."""
    searched = any(_SEARCH_WORDS.intersection(words_of(name)) for name in arguments)
    if isinstance(data, list) and len(data) == 1 and not searched:
        data = data[0]
    return _without_lists(data) if isinstance(data, dict) else None


def _without_lists(record: Json) -> Json:
    """A list inside a record is a listing."""
    kept = ((name, value) for name, value in record.items() if not isinstance(value, list))
    return {name: _without_lists(value) if isinstance(value, dict) else value for name, value in kept}


def _verified(
    hasher: Hasher, contract: Contract, source: str, data: Any, record: Json | None, supplied: set[str]
) -> list[Batch]:
    batches: defaultdict[Evidence, dict[int, int]] = defaultdict(dict)
    own = set(islice(_fields(contract, record), MAX_VERIFIED_VALUES))
    for grade, kind, value in islice(_fields(contract, data), MAX_VERIFIED_VALUES):
        in_record = (grade, kind, value) in own
        listing = not in_record and isinstance(data, dict | list)
        if in_record and grade is Grade.VERIFIED:
            grade = Grade.LOOKED_UP
        mark = echoes.trace(value)
        # In a listing, an id of 5 is no echo of `limit: 5`.
        if mark not in supplied or (listing and value.is_short_number):
            keys = batches[Evidence(grade, source, kinds_of(value, kind))]
            keys[hasher.key(*value)] = hasher.key("trace", mark)
    return [Batch(*batch) for batch in batches.items()]


def _fields(contract: Contract, data: Any) -> Iterator[tuple[Grade, str, Value]]:
    creates = contract.creates
    if not creates and contract.effect != "read" and not {"", "id"}.isdisjoint(contract.returns):
        creates = ["id"] if isinstance(data, dict) else []
    fields = [(Grade.CREATED, path, contract.returns.get(path, "auto")) for path in creates]
    fields += [(Grade.VERIFIED, path, kind) for path, kind in contract.returns.items() if kind != "text"]
    for grade, path, kind in fields:
        for leaf in (leaf for found in values_at(data, path) for leaf in leaves(found)):
            if not (isinstance(leaf, bool) or (isinstance(leaf, str) and len(leaf) > MAX_VALUE_CHARACTERS)):
                yield from ((grade, kind, value) for value in several(leaf, kind))


def _asked_by(hasher: Hasher, source: str, arguments: Json) -> list[list[int]]:
    given = [(name, leaf) for name, value in arguments.items() for leaf in leaves(value)]
    if len(given) > _MAX_LOOKUP_ARGUMENTS:
        return []
    return [named_keys(hasher, canonical(leaf), name, source) for name, leaf in given]
