"""Starts, renews and ends runs. The API and the command line both come through here."""

from dataclasses import dataclass, field

from msgspec.structs import asdict, replace
from sqlalchemy import func, insert, select, update

from tallygate import audit
from tallygate.core import clock, jsonio
from tallygate.core.callers import COMMAND_LINE, Caller
from tallygate.core.decisions import Decision, Verdict
from tallygate.core.errors import Conflict, Forbidden, OverLimit
from tallygate.core.ids import new_id
from tallygate.identity import keys, tenants
from tallygate.identity.authenticator import current_hash
from tallygate.identity.principals import pseudonym
from tallygate.policy import Point, Query, versions
from tallygate.runs import inputs, records, tokens
from tallygate.runs.narrowing import NewRun, terms_for
from tallygate.runs.records import Run, Terms
from tallygate.runs.tables import runs
from tallygate.store import Secrets, Transaction, Vault
from tallygate.telemetry import spans

MAX_STARTS_PER_MINUTE = 6000
MAX_CHILDREN = 1000


@dataclass(frozen=True)
class Issued:
    id: str
    token: str = field(repr=False)
    #: When the token stops working unless it is renewed.
    token_expires_at: str
    #: When the run is over.
    expires_at: str


class Lifecycle:
    def __init__(self, secrets: Secrets, vault: Vault) -> None:
        self._secrets = secrets
        self._vault = vault

    def start(self, tx: Transaction, caller: Caller, wanted: NewRun) -> Issued:
        parent = _parent(tx, caller, wanted.parent)
        _refuse_a_flood(tx, parent)
        inside = parent.admit(caller) if parent else caller
        terms = terms_for(inside, parent, wanted, *_names(tx, caller))
        # A sender over A2A is one level up, whether or not it has a run here.
        deepest = max(caller.depth, parent.terms.depth + 1 if parent else 0)
        traceparent = spans.current.get().carrier().get(spans.PARENT)
        terms = replace(terms, hops=deepest - len(terms.chain), traceparent=traceparent)
        depth = tenants.get(tx.connection, tx.tenant).settings.run_limits.depth
        if terms.depth > depth:
            raise Forbidden(f"runs can delegate only {depth} levels deep", code="delegation_too_deep")
        decided = _decide(tx, inside, terms)
        ends = [tx.now + wanted.duration * clock.SECOND, caller.expires_at]
        if parent and not parent.inferred:
            ends.append(parent.expires_at)
        key_hash = current_hash(tx.connection, caller.key) if caller.key else None
        run = Run(
            tenant=tx.tenant,
            id=new_id("run"),
            owner=caller.actor.id,
            person=pseudonym(self._secrets, tx.tenant, terms.user),
            terms=terms,
            created_at=tx.now,
            expires_at=min(end for end in ends if end is not None),
            parent=parent.id if parent else None,
            key_hash=parent.key_hash if parent and caller.holds_run_token else key_hash,
            ttl=wanted.ttl * clock.SECOND,
            alive_until=tx.now + wanted.ttl * clock.SECOND if wanted.keep_alive else None,
            ended_at=None,
        )
        tx.connection.execute(insert(runs), {**asdict(run), "terms": jsonio.encode(terms).decode()})
        if wanted.input:
            inputs.keep(self._vault, tx, run, inputs.Input(wanted.input, caller.holds_run_token))
        detail = {
            "policy": decided.policy_version,
            "user": run.person,
            "agent": terms.agent,
            "scopes": sorted(terms.scopes or ()),
            "strength": terms.strength,
            "chain": [link.run for link in terms.chain],
            "expires": clock.iso(run.expires_at),
        }
        audit.record(tx, caller.actor, "run.delegate" if parent else "run.start", run=run.id, detail=detail)
        return self._issue(tx, run)

    def renew(self, tx: Transaction, caller: Caller, run_id: str) -> Issued:
        run = _open_run(tx, caller, run_id)
        if run.ttl is None:
            raise Conflict("this run was inferred from a key's calls, so it has no token to renew")
        if run.alive_until is None:
            audit.record(tx, caller.actor, "run.renew", run=run.id)
        elif caller.credential == run.id:
            raise Forbidden("only whoever started this run can keep it alive", code="renewal_not_allowed")
        else:
            _change(tx, run, alive_until=tx.now + run.ttl)
        return self._issue(tx, run)

    def end(self, tx: Transaction, caller: Caller, run_id: str) -> Run:
        """Ends the run and every run below it. Ending one twice changes nothing."""
        pending = [records.get(tx.connection, caller, run_id).id]
        while pending:
            run = records.find(tx.connection, tx.tenant, pending.pop())
            if run and run.ended_at is None:
                _change(tx, run, ended_at=tx.now)
                inputs.erase(self._vault, tx, run)
                audit.record(tx, caller.actor, "run.end", run=run.id)
                tx.changed(records.TOPIC)
                pending += records.children(tx.connection, tx.tenant, run.id)
        return records.get(tx.connection, caller, run_id)

    def _issue(self, tx: Transaction, run: Run) -> Issued:
        until = min(tx.now + (run.ttl or 0), run.expires_at)
        token = tokens.mint(self._secrets, run, tx.now, until if run.alive_until is None else run.expires_at)
        return Issued(run.id, token, clock.iso(until), clock.iso(run.expires_at))


def _parent(tx: Transaction, caller: Caller, named: str | None) -> Run | None:
    """A run token cannot begin a task of its own, or it could leave its run's limits and labels behind."""
    if caller.holds_run_token and named not in (None, caller.run):
        raise records.missing()
    parent = named or caller.run
    return _open_run(tx, caller, parent) if parent else None


def _open_run(tx: Transaction, caller: Caller, run_id: str) -> Run:
    """An admin may see and end another's run, but never gets a token for it."""
    run = records.find(tx.connection, tx.tenant, run_id)
    if run is None or not run.belongs_to(caller):
        raise records.missing()
    if run.is_over(tx.now):
        raise Conflict("this run has ended", code="run_ended", hint="start a new one")
    return run


def _names(tx: Transaction, caller: Caller) -> tuple[list[str], list[str]]:
    """The users and the agents that the caller may name."""
    if caller.key:
        grant = keys.get(tx.connection, tx.tenant, caller.key).grant
        return grant.users, grant.agents
    return (["*"], ["*"]) if caller.actor == COMMAND_LINE else ([], [])


def _refuse_a_flood(tx: Transaction, parent: Run | None) -> None:
    if parent and len(records.children(tx.connection, tx.tenant, parent.id)) >= MAX_CHILDREN:
        raise Forbidden(f"a run can have only {MAX_CHILDREN:,} children", code="too_many_children")
    recent = select(func.count()).where(
        runs.c.tenant == tx.tenant, runs.c.created_at > tx.now - clock.MINUTE, runs.c.ttl.is_not(None)
    )
    if tx.connection.execute(recent).scalar_one() >= MAX_STARTS_PER_MINUTE:
        raise OverLimit(f"this tenant has started {MAX_STARTS_PER_MINUTE:,} runs in a minute", retry_after=10)


def _change(tx: Transaction, run: Run, **values: int) -> None:
    tx.connection.execute(update(runs).where(runs.c.tenant == run.tenant, runs.c.id == run.id).values(values))


def _decide(tx: Transaction, starter: Caller, terms: Terms) -> Decision:
    """The policy is asked about the run as it would be. Nobody can be asked to approve one."""
    subject = replace(starter, user=terms.user, agent=terms.agent, depth=terms.depth)
    query = Query(Point.DELEGATION if terms.depth else Point.RUN, subject)
    decision = versions.current(tx.connection, tx.tenant).policy().decide(query, tx.now)
    if decision.verdict is not Verdict.ALLOW:
        raise Forbidden(
            f"the policy does not allow this run ({', '.join(decision.reasons)})", code=decision.reasons[0]
        )
    return decision
