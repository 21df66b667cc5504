"""What a new run asks for, and the terms that it gets. They are never wider than its starter's."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.core.callers import AGENT_SCOPES, Caller, Scope
from tallygate.core.errors import Forbidden, quoted
from tallygate.identity.keys import Label
from tallygate.identity.principals import choose
from tallygate.runs.records import Link, Run, Terms

T = TypeVar("T", bound=str)

MAX_INPUT_CHARACTERS = 1_000_000
#: A token spells these out, and has to fit in a header.
MAX_CONSTRAINTS = 100
MAX_TTL_SECONDS = 3600
MAX_DURATION_SECONDS = 7 * 86_400


class NewRun(Section):
    """A task to begin. Whatever is left out is inherited from the credential, or from the parent run."""

    input: str = Field(default="", max_length=MAX_INPUT_CHARACTERS, repr=False)
    """The user's request. It is kept encrypted until the run is over."""
    user: Label | None = None
    """One of the users that the key lists."""
    agent: Label | None = None
    """One of the agents that the key lists, as `ID` or `ID@VERSION`."""
    task: Label | None = None
    """A short label for lists."""
    scopes: list[Scope] | None = Field(default=None, max_length=MAX_CONSTRAINTS)
    """Any of gateway, mcp, runs and evals that the credential has."""
    tools: list[Label] | None = Field(default=None, max_length=MAX_CONSTRAINTS)
    """`SERVER` or `SERVER/TOOL` entries to limit the run to."""
    models: list[Label] | None = Field(default=None, max_length=MAX_CONSTRAINTS)
    """Model names to limit the run to, with `*` as a wildcard."""
    parent: Label | None = None
    """The run that delegates. With a run token it is always that token's run."""
    ttl: int = Field(default=900, ge=1, le=MAX_TTL_SECONDS)
    """Seconds for which the token works without being renewed."""
    duration: int = Field(default=86_400, ge=1, le=MAX_DURATION_SECONDS)
    """Seconds after which the run is over, however often it is renewed."""
    keep_alive: bool = False
    """Renewing prolongs the same token, which cannot renew itself. For agents that read their key once."""


def terms_for(
    caller: Caller, parent: Run | None, wanted: NewRun, users: Sequence[str], agents: Sequence[str]
) -> Terms:
    """`caller` is already inside `parent`. `users` and `agents` are the names that it may give."""
    chain = (*parent.terms.chain, Link(parent.id, parent.terms.agent)) if parent else ()
    if parent and wanted.user not in (None, caller.user):
        raise Forbidden("a child run acts for the same user as its parent", code="user_not_allowed")
    scopes = caller.scopes & AGENT_SCOPES
    # A key's own list can be long, and applies without being copied.
    tools = caller.tools if caller.key is None else parent.terms.tools if parent else None
    return Terms(
        user=choose("user", wanted.user, caller.user, users),
        agent=choose("agent", wanted.agent, caller.agent, agents),
        strength=caller.strength,
        scopes=_narrowed("scope", wanted.scopes, scopes, scopes.__contains__),
        tools=_narrowed("tool", wanted.tools, tools, lambda entry: _has_tool(caller, entry)),
        models=_narrowed("model", wanted.models, caller.models, caller.may_use),
        task=wanted.task,
        chain=chain,
    )


def _narrowed(
    kind: str, wanted: list[T] | None, inherited: frozenset[T] | None, held: Callable[[T], bool]
) -> frozenset[T] | None:
    if wanted is None:
        return inherited
    for entry in wanted:
        if not held(entry):
            raise Forbidden(
                f"this credential cannot give a run the {kind} {quoted(entry)}", code=f"{kind}_widened"
            )
    return frozenset(wanted)


def _has_tool(caller: Caller, entry: str) -> bool:
    return caller.tools is None or entry in caller.tools or entry.partition("/")[0] in caller.tools
