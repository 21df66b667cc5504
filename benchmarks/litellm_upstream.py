"""Checks the recipe in docs/providers.md: a real LiteLLM between Tallygate and a scripted model.

.venv/bin/python -m benchmarks.litellm_upstream
"""

import asyncio
import tempfile
from pathlib import Path

from benchmarks import isolation
from benchmarks.gateways.peers import LiteLLM
from benchmarks.mock import MODEL
from tests.support.gateway import Gateway
from tests.support.provider import PRICE, Call, Turn, provider
from tests.support.team import APIS, Team

TURN = Turn(calls=[Call("look", {"at": "it"})], input=1000, output=100)
#: Its cost, and whether that is an estimate.
METERED = ("0.0012", False)


def check(folder: Path, litellm: LiteLLM) -> bool:
    address = {"base_url": f"http://127.0.0.1:{litellm.port}/v1", "api_key": litellm.key}
    config = {
        "providers": {api: {"api": api, **address} for api in ("openai", "anthropic")},
        "models": {
            api: {"provider": "anthropic" if api == "messages" else "openai", "model": MODEL, "price": PRICE}
            for api in APIS
        },
    }
    good = True
    with Gateway(folder, config) as gateway:
        team = Team(gateway.start())
        for api in APIS:
            for stream in (False, True):
                earlier = len(team.rows())
                reply = team.post(api, api, stream=stream)
                works = reply.is_success and "look" in reply.text
                metered = [(row["cost"], row["estimated"]) for row in team.rows()[earlier:]] == [METERED]
                print(f"{api:10} stream={stream!s:6} works={works!s:6} metered={metered}")
                good = good and works and metered
        drift = gateway.events("_system", "model_route.drift")
        print(f"reports of drift: {len(drift)}")
    return good and not drift


async def run(folder: Path, upstream: str) -> bool:
    litellm = LiteLLM(folder / "litellm", upstream, ())
    await litellm.prepare()
    async with litellm.serving():
        return await asyncio.to_thread(check, folder, litellm)


def main() -> int:
    isolation.enter("benchmarks.litellm_upstream", install=LiteLLM.install)
    with tempfile.TemporaryDirectory() as folder, provider() as scripted:
        scripted.script(TURN, model=MODEL)
        return 0 if asyncio.run(run(Path(folder), scripted.url)) else 1


if __name__ == "__main__":
    raise SystemExit(main())
