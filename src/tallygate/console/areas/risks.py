"""The risks that the threat model accepts. The operator's own model is not a tenant's to read."""

import asyncio
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from starlette.responses import Response

from tallygate import threats
from tallygate.console.area import Area
from tallygate.console.visit import Visit
from tallygate.core.callers import SYSTEM, Scope

area = Area(
    "risks", [Scope.ADMIN, Scope.AUDIT], "assure", 30, "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1", system=True
)


@area.get("")
async def listing(visit: Visit) -> Response:
    own = (await visit.services.deployment()).threat_model
    path = Path(own) if own and (visit.is_operator or visit.tenant == SYSTEM) else threats.BUILT_IN
    loaded = await asyncio.to_thread(lambda: _parsed(path, _written_at(path)))
    risks = sorted(loaded.model.accepted_risks.items(), key=lambda entry: entry[1].expires)
    return await visit.page("risks/list", model=loaded.model, built_in=loaded.built_in, risks=risks)


def _written_at(path: Path) -> int | None:
    """Loading says what is wrong with a file that cannot be read."""
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None


@lru_cache(maxsize=2)
def _parsed(path: Path, _written_at: int | None) -> threats.Loaded:
    return threats.load(path)
