"""`tallygate erase`."""

from typing import Annotated

import typer

from tallygate.app.erasure import Eraser
from tallygate.cli.output import AsJson, Tenant, print_fields, print_json
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.store import changing, open_for
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Refusal, quoted
from tallygate.store import Payloads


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
    installation = open_for(tenant)
    confirm(f"Erase for good what {tenant} keeps about {quoted(named[0])}?", yes=yes)
    eraser = Eraser(installation, Payloads(installation.database, installation.vault))
    with changing(installation, tenant) as tx:
        erased = eraser.erase(tx, COMMAND_LINE, user=user, source=source, run=run)
    if as_json:
        print_json({"erased": erased})
    else:
        print_fields({kind.replace("_", " "): count for kind, count in erased.items()})
