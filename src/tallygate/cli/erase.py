"""`tallygate erase`."""

from typing import Annotated

import typer

from tallygate.api import erasure as erasure_api
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Tenant, note, print_fields, print_json
from tallygate.cli.questions import Yes, confirm
from tallygate.core.errors import Refusal, quoted


def erase(
    tenant: Tenant,
    user: Annotated[str | None, typer.Option(help="All that is kept about this user.")] = None,
    source: Annotated[str | None, typer.Option(help="Documents and notes that came from here.")] = None,
    run: Annotated[str | None, typer.Option(help="What this run, and those below it, left behind.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete what is kept about a user, a source or a run. It takes effect at once, and cannot be undone."""
    named = [name for name in (user, source, run) if name is not None]
    if len(named) != 1:
        raise Refusal("give exactly one of --user, --source and --run")
    gateway = reach(tenant)
    confirm(f"Erase for good what {tenant} keeps about {quoted(named[0])}?", yes=yes)
    erased = gateway.ask(erasure_api.erase, erasure_api.Subject(user=user, source=source, run=run)).erased
    if as_json:
        print_json({"erased": erased})
    else:
        print_fields({kind.replace("_", " "): count for kind, count in erased.items()})
    if not any(erased.values()):
        note("Nothing was found. Check the tenant, and the name's spelling and case.")
