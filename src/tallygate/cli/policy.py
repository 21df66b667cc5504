"""`tallygate policy`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, note, print_fields, print_json, print_table, visible, working
from tallygate.cli.store import changing, open_for
from tallygate.core import jsonio
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.policy import explanation, suggestions, versions
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.engine import BASE_TEXT
from tallygate.policy.past import DEFAULT_CALLS, MAX_CALLS, Past
from tallygate.policy.versions import Revision
from tallygate.store import Payloads, Transaction

group = typer.Typer()

Tenant = Annotated[str, typer.Argument(help="Whose policy.")]
File = Annotated[Path, typer.Argument(help="NAME.cedar. Its tests are in NAME.tests.yaml, beside it.")]
Calls = Annotated[int, typer.Option(min=1, max=MAX_CALLS, help="How many of the latest calls to use.")]


@group.command()
def test(file: File, as_json: AsJson = False) -> None:
    """Report each mistake and each failed test with its line. It changes nothing."""
    policy, tests = prove(Draft.read(file))
    if as_json:
        return print_json({"version": policy.version, "rules": len(policy.rules), "tests": tests})
    typer.echo(f"{file} is valid. Rules: {len(policy.rules)}. Tests passed: {tests}.")
    for rule in policy.rules:
        if not (rule.meaning.denies or rule.meaning.ask or rule.meaning.bound or rule.meaning.obligations):
            note(f"{file}:{rule.statement.line}: a permit with no bound and no obligation changes nothing")
    return None


@group.command()
def activate(tenant: Tenant, file: File, as_json: AsJson = False) -> None:
    """Put a file's rules in force, if their tests pass."""
    prove(draft := Draft.read(file))
    if api := remote(tenant):
        _print_in_force(api.call(Revision, "PUT", "/policy", _candidate(draft)), as_json)
    else:
        _change(tenant, lambda tx: versions.activate(tx, COMMAND_LINE, draft), as_json)


@group.command()
def rollback(
    tenant: Tenant,
    to: Annotated[str | None, typer.Option(help="A number or a version. Default: the one before.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put an earlier revision's rules in force, as a new revision."""
    if api := remote(tenant):
        _print_in_force(api.post(Revision, "/policy/rollback", {"to": to}), as_json)
    else:
        with _open(tenant).database.connect() as connection:
            draft = versions.earlier(connection, tenant, to)
        _change(tenant, lambda tx: versions.roll_back(tx, COMMAND_LINE, draft), as_json)


@group.command("list")
def listing(tenant: Tenant, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List a tenant's revisions. The first is in force."""
    if api := remote(tenant):
        found = api.items(versions.Summary, "/policy/revisions", limit)
    else:
        with _open(tenant).database.connect() as connection:
            found = versions.history(connection, tenant, limit)
    if as_json:
        return print_json({"items": found})
    rows = ((r.number, r.version, r.author, r.time) for r in found)
    return print_table(("number", "version", "author", "time"), rows, empty="")


@group.command()
def show(
    tenant: Tenant,
    revision: Annotated[str | None, typer.Argument(help="A number or a version. Default: in force.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a tenant's own rules."""
    if api := remote(tenant):
        found = api.get(Revision, "/policy" if revision is None else route("policy", "revisions", revision))
    else:
        with _open(tenant).database.connect() as db:
            found = versions.current(db, tenant) if revision is None else versions.find(db, tenant, revision)
    if as_json:
        return print_json(found)
    return (
        _print_rules(found.text) if found.text else note("Only the built-in policy: `tallygate policy base`.")
    )


@group.command()
def base(as_json: AsJson = False) -> None:
    """Print the built-in policy."""
    return print_json({"text": BASE_TEXT}) if as_json else _print_rules(BASE_TEXT)


@group.command()
def explain(
    event: Annotated[str, typer.Argument(metavar="TENANT/SEQ", help="An audit event.")],
    as_json: AsJson = False,
) -> None:
    """Show the rules behind a past decision, and what they were told."""
    if not (named := re.fullmatch(r"([^/]+)/([0-9]{1,18})", event)):
        raise Refusal(f"{quoted(event)} is not an event", hint="write TENANT/SEQ, like acme/42")
    if api := remote(named[1]):
        told = api.get(explanation.Explanation, route("policy", "decisions", named[2]))
    else:
        with _past(named[1]) as past:
            told = explanation.explain(past, int(named[2]))
    if as_json:
        return print_json(told)
    fields = vars(told) | {"reasons": ", ".join(told.reasons), "rules": None}
    fields["input"] = told.input and jsonio.encode(told.input).decode()
    print_fields({name: value for name, value in fields.items() if value not in (None, "")})
    for rule in told.rules:
        _print_rules(f"\n// {rule.file}:{rule.line} {'failed' if rule.failed else 'matched'}\n{rule.text}")
    if not told.rules and not told.note:
        typer.echo("\nNo rule forbids this.")
    return None


@group.command()
def replay(tenant: Tenant, file: File, limit: Calls = DEFAULT_CALLS, as_json: AsJson = False) -> None:
    """Show which recorded calls a file's rules would have decided differently. It changes nothing."""
    candidate, _ = prove(draft := Draft.read(file)._replace(tests=""))
    if api := remote(tenant):
        report = api.post(explanation.Replay, "/policy/replay", _candidate(draft), limit=limit)
    else:
        with _past(tenant) as past, working("Replaying calls"):
            report = explanation.replay(past, candidate, limit)
    if as_json:
        return print_json(report)
    print_fields({name: getattr(report, name) for name in ("replayed", "skipped", "stricter", "looser")})
    rows = ((c.event, c.time, c.resource, c.before, c.after, ", ".join(c.reasons)) for c in report.changes)
    return print_table(("event", "time", "tool", "before", "after", "reasons"), rows, empty="No changes.")


@group.command()
def suggest(tenant: Tenant, limit: Calls = DEFAULT_CALLS, as_json: AsJson = False) -> None:
    """Draft narrow rules from the calls that succeeded. It applies none of them."""
    if api := remote(tenant):
        found = api.get(suggestions.Suggestions, "/policy/suggestions", limit=limit)
    else:
        with _past(tenant) as past:
            found = suggestions.suggest(past, limit)
    if as_json:
        return print_json(found)
    _print_rules("\n\n".join(item.text for item in found.items))
    return note(f"{len(found.items)} rules from {found.calls} calls. Read them, and replay them before use.")


def _open(tenant: str) -> Installation:
    if tenant == SYSTEM:
        raise Refusal(f"{SYSTEM} has no policy", hint="name a tenant")
    return open_for(tenant)


@contextmanager
def _past(tenant: str) -> Iterator[Past]:
    installation = _open(tenant)
    payloads = Payloads(installation.database, installation.vault)
    with installation.database.connect() as connection:
        yield Past(connection, payloads, tenant)


def _change(tenant: str, change: Callable[[Transaction], Revision], as_json: bool) -> None:
    with changing(_open(tenant), tenant) as tx:
        revision, declared = change(tx), versions.is_declared(tx)
    _print_in_force(revision, as_json)
    if declared:
        note("The config file names a policy for this tenant, which takes over again when it next changes.")


def _candidate(draft: Draft) -> dict[str, str]:
    return {"text": draft.text, "tests": draft.tests}


def _print_in_force(revision: Revision, as_json: bool) -> None:
    if as_json:
        print_json(revision)
    else:
        typer.echo(f"Revision {revision.number} is in force, as version {revision.version}.")


def _print_rules(text: str) -> None:
    for line in text.expandtabs(4).splitlines():
        typer.echo(visible(line))
