"""How a command names a skill."""

from pathlib import Path
from typing import Annotated

import typer

from tallygate.core.errors import Refusal, quoted
from tallygate.registry import Artifact, Kind

Source = Annotated[Path, typer.Argument(metavar="PATH", help="A skill's folder, zip or tar.gz.")]
Which = Annotated[str, typer.Argument(metavar="TENANT/NAME", help="The name is the one in its SKILL.md.")]


def named(which: str) -> Artifact:
    tenant, _, name = which.partition("/")
    if not name:
        raise Refusal(f"{quoted(which)} names no skill", hint="write TENANT/NAME")
    return Artifact(tenant, Kind.SKILL, name.removeprefix(f"{Kind.SKILL}/"))
