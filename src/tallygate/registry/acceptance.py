"""Which contracts a reviewer accepts along with an approval."""

from collections.abc import Collection

from pydantic import Field

from tallygate.config.contracts import Contract
from tallygate.config.fields import Section
from tallygate.core.errors import Conflict, NotFound, Refusal, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.registry.drafts import plain
from tallygate.registry.records import Record

MAX_NAMED = 10_000


class Acceptance(Section):
    """Contracts to accept. `reads` and `pack` leave alone any tool that has one already."""

    reads: bool = False
    """Every draft that says `effect: read`."""
    pack: str | None = None
    """Every draft from this pack, which the review suggested."""
    scratch: bool = False
    """With `pack`: writes in the server's own folders need no other vouching."""
    drafts: list[str] = Field(default_factory=list, max_length=MAX_NAMED)
    """The drafts of these tools."""
    contracts: dict[str, Contract] = Field(default_factory=dict, max_length=MAX_NAMED)
    """The reviewer's own, by tool. They replace drafts, and what was accepted before."""


def chosen(wanted: Acceptance, record: Record, content: Json, tools: Collection[str], kept: Json) -> Json:
    """By tool, among the `tools` that are being pinned. `kept` holds those accepted before."""
    _check_pack(wanted, content.get("pack"))
    tools, named = set(tools), set(wanted.drafts)
    for name in (*wanted.drafts, *wanted.contracts):
        if name not in tools:
            raise NotFound(f"no tool {quoted(name)} is being approved", hint=did_you_mean(name, tools))
        if name in record.server.spec.tools:
            raise Conflict(f"the server's settings declare a contract for {quoted(name)}", hint="edit that")
    accepted = {}
    for name, draft in content.get("drafts", {}).items():
        contract = draft.get("scratch", draft["contract"]) if wanted.scratch else draft["contract"]
        in_bulk = (wanted.reads and contract["effect"] == "read") or (wanted.pack and draft.get("packed"))
        # A review does not show the draft of a tool that has a contract, so no draft replaces another.
        has_another = kept.get(name, contract) not in (contract, draft["contract"])
        if name in named:
            if has_another:
                raise Conflict(f"{quoted(name)} has another contract", hint="withdraw that one first")
            accepted[name] = contract
        elif in_bulk and name in tools and not has_another and name not in record.server.spec.tools:
            accepted[name] = contract
    return accepted | {name: plain(contract) for name, contract in wanted.contracts.items()}


def _check_pack(wanted: Acceptance, suggested: Json | None) -> None:
    if wanted.pack is not None and not (suggested and suggested["name"] == wanted.pack):
        hint = f"the review suggests {suggested['name']!r}" if suggested else "none does"
        raise Refusal(f"no pack {quoted(wanted.pack)} fits this server", hint=hint)
    if wanted.scratch and not (wanted.pack and suggested and suggested["folders"]):
        raise Refusal("'scratch' needs a pack, and a server whose review shows its own folders")
