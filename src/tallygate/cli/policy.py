"""`tallygate policy`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import policy as policy_api
from tallygate.api.endpoints import Endpoint
from tallygate.cli.gateway import Gateway, reach
from tallygate.cli.output import (
    AsJson,
    Limit,
    note,
    print_fields,
    print_json,
    print_table,
    print_text,
    tell,
    working,
)
from tallygate.config.loader import checked
from tallygate.core import jsonio
from tallygate.core.callers import CONFIG_FILE, SYSTEM
from tallygate.core.errors import Refusal, quoted
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.engine import BASE_TEXT
from tallygate.policy.past import DEFAULT_CALLS, MAX_CALLS
from tallygate.policy.versions import Revision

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
    _change(tenant, policy_api.activate_policy, _proven(Draft.read(file)), as_json)


@group.command()
def rollback(
    tenant: Tenant,
    to: Annotated[str | None, typer.Option(help="A number or a version. Default: the one before.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put an earlier revision's rules in force, as a new revision."""
    _change(tenant, policy_api.roll_back, checked(policy_api.Rollback, {"to": to}), as_json)


@group.command("list")
def listing(tenant: Tenant, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List a tenant's revisions. The first is in force."""
    found = _reach(tenant).items(policy_api.list_revisions, limit)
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
    ask = _reach(tenant).ask
    found = ask(policy_api.read_policy) if revision is None else ask(policy_api.read_revision, revision)
    if as_json:
        return print_json(found)
    return (
        print_text(found.text) if found.text else note("Only the built-in policy: `tallygate policy base`.")
    )


@group.command()
def base(as_json: AsJson = False) -> None:
    """Print the built-in policy."""
    return print_json({"text": BASE_TEXT}) if as_json else print_text(BASE_TEXT)


@group.command()
def explain(
    event: Annotated[str, typer.Argument(metavar="TENANT/SEQ", help="An audit event.")],
    as_json: AsJson = False,
) -> None:
    """Show the rules behind a past decision, and what they were told."""
    if not (named := re.fullmatch(r"([^/]+)/([0-9]{1,18})", event)):
        raise Refusal(f"{quoted(event)} is not an event", hint="write TENANT/SEQ, like acme/42")
    told = _reach(named[1]).ask(policy_api.explain_decision, int(named[2]))
    if as_json:
        return print_json(told)
    fields = vars(told) | {"reasons": ", ".join(told.reasons), "rules": None}
    fields["input"] = told.input and jsonio.encode(told.input).decode()
    print_fields({name: value for name, value in fields.items() if value not in (None, "")})
    for rule in told.rules:
        print_text(f"\n// {rule.file}:{rule.line} {'failed' if rule.failed else 'matched'}\n{rule.text}")
    if not told.rules and not told.note:
        typer.echo("\nNo rule forbids this.")
    return None


@group.command()
def replay(tenant: Tenant, file: File, limit: Calls = DEFAULT_CALLS, as_json: AsJson = False) -> None:
    """Show which recorded calls a file's rules would have decided differently. It changes nothing."""
    candidate = _proven(Draft.read(file)._replace(tests=""))
    with working("Replaying calls"):
        report = _reach(tenant).ask(policy_api.replay, candidate, limit)
    if as_json:
        return print_json(report)
    print_fields({name: getattr(report, name) for name in ("replayed", "skipped", "stricter", "looser")})
    rows = ((c.event, c.time, c.resource, c.before, c.after, ", ".join(c.reasons)) for c in report.changes)
    return print_table(("event", "time", "tool", "before", "after", "reasons"), rows, empty="No changes.")


@group.command()
def suggest(tenant: Tenant, limit: Calls = DEFAULT_CALLS, as_json: AsJson = False) -> None:
    """Draft narrow rules from the calls that succeeded. It applies none of them."""
    found = _reach(tenant).ask(policy_api.suggest, limit)
    if as_json:
        return print_json(found)
    print_text("\n\n".join(item.text for item in found.items))
    return note(f"{len(found.items)} rules from {found.calls} calls. Read them, and replay them before use.")


def _reach(tenant: str) -> Gateway:
    if tenant == SYSTEM:
        raise Refusal(f"{SYSTEM} has no policy", hint="name a tenant")
    return reach(tenant)


def _proven(draft: Draft) -> policy_api.Candidate:
    """Here first, so that a mistake is reported with the file's own path."""
    prove(draft)
    return checked(policy_api.Candidate, draft._asdict() | {"file": Path(draft.file).name})


def _change(tenant: str, how: Endpoint[..., Revision], body: object, as_json: bool) -> None:
    gateway = _reach(tenant)
    now = gateway.ask(how, body)
    tell(now, f"Revision {now.number} is in force, as version {now.version}.", as_json)
    declared = [one for one in gateway.items(policy_api.list_revisions) if one.author == CONFIG_FILE.id]
    if declared and gateway.ask(policy_api.read_revision, str(declared[0].number)).file:
        note("The config file names a policy for this tenant, which takes over again when it next changes.")
