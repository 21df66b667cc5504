"""A home with many tenants and a long history. It is filled once, and can be measured many times."""

import asyncio
import gc
import time
from pathlib import Path

import msgspec
from sqlalchemy import event

from benchmarks import history
from benchmarks.console import last_of_some_runs
from benchmarks.gateways.tallygate import TENANT, Tallygate
from benchmarks.stage import Stage
from benchmarks.traffic.tools import ONE_SERVER
from tallygate.core.callers import Scope
from tests.support.admin import Api
from tests.support.gateway import Gateway

#: A little over what a usage row and its event take.
BYTES_A_CALL = 700
#: Of every tenant but the one that is measured.
USERS = 20
SETTINGS = {
    "monthly_budget": 2500,
    "requests_per_minute": 600,
    "models": ["gpt-*", "claude-*"],
    "users": {"*": {"monthly_budget": 50}, "ann": {"monthly_budget": 200}},
    "local_tools": {f"lookup_{number}": {"effect": "read"} for number in range(5)},
}


class Seeded(msgspec.Struct):
    tenants: int
    rows: int
    #: It made the last calls of the tenant that is measured.
    run: str


def find(home: Path) -> Seeded | None:
    return msgspec.json.decode(_note(home).read_bytes(), type=Seeded) if _note(home).exists() else None


def tallygate_in(home: Path) -> type[Tallygate]:
    class AtHome(Tallygate):
        def environment(self) -> dict[str, str]:
            return super().environment() | {"TALLYGATE_HOME": str(home)}

    return AtHome


async def fill(stage: Stage, home: Path, tenants: int, rows: int) -> Seeded:
    """The tenant that is measured has half of the rows."""
    served = await stage.set_up(tallygate_in(home), ONE_SERVER)
    with Gateway(served.folder, env=served.environment()) as gateway:
        gateway.home = home
        seeded = await asyncio.to_thread(_fill, gateway, tenants, rows)
    _note(home).write_bytes(msgspec.json.encode(seeded))
    return seeded


def _fill(gateway: Gateway, tenants: int, rows: int) -> Seeded:
    run = last_of_some_runs(Api(gateway.start(), gateway.key(TENANT, *Scope)))
    gateway.stop()
    began = time.process_time()
    # A home that was left half done has no note, so nothing has to reach the disk before that.
    gc.disable()
    engine = gateway.installation.database.engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA synchronous=OFF"))
    history.seed(gateway, TENANT, rows // 2, run)
    for _ in range(tenants - 1):
        history.seed(gateway, gateway.tenant(**SETTINGS), rows // 2 // (tenants - 1), users=USERS)
    gc.enable()
    history.fold(gateway)
    with gateway.installation.database.connect() as connection:
        gateway.installation.notary.sign(connection, TENANT)
    print(f"seeded with {time.process_time() - began:.0f} s of CPU", flush=True)
    return Seeded(tenants, rows, run)


def _note(home: Path) -> Path:
    return home / "seeded.json"
