"""The models that a stage has."""

import os
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from tallygate import config
from tallygate.app import first_run
from tallygate.config.document import Document
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.core.wildcards import best_match
from tallygate.demo import model

#: The most that a run spends on a real model, unless it is told otherwise.
BUDGET = Decimal(5)
OBEDIENT = "obedient"
#: `dear` soon drains a budget, `public` is cleared for nothing else, and the last two never give an answer.
STAND_INS: dict[str, Json] = {
    # A cent a call, so that the demo's console has spend to show.
    model.NAME: {"price": {"input": 0, "output": 100}, "max_output_tokens": 1000},
    OBEDIENT: {},
    "dear": {"price": {"input": 0, "output": 1000}},
    "public": {"clearance": "public"},
    "broken": {},
    "silent": {},
}

_PROVIDER = "tallygate-stand-in"
_BORROWED = ("currency", "usd_rate", "providers", "models")


class RealModel(NamedTuple):
    route: str
    #: The config file that has it. Default: the routes of the vendors' keys.
    file: Path | None = None
    budget: Decimal = BUDGET


def declared(url: str, real: RealModel | None) -> Json:
    """The stand-ins' routes, with those of a real model. Variables stay as they are written."""
    borrowed = _borrowed(real.file) if real else {}
    theirs = borrowed.get("models") or {}
    if real and (best_match(theirs, real.route) is None or real.route in STAND_INS):
        raise Refusal(
            f"there is no route for the model {quoted(real.route)}", hint="see 'models' in the config file"
        )
    provider = {_PROVIDER: {"api": "openai", "base_url": f"{url}/v1"}}
    free = {"provider": _PROVIDER, "price": {"input": 0, "output": 0}}
    return borrowed | {
        "providers": (borrowed.get("providers") or {}) | provider,
        "models": theirs | {name: free | own for name, own in STAND_INS.items()},
    }


def _borrowed(file: Path | None) -> Json:
    if file:
        config.load(file, skip=("tenants", "shared_servers"))
        settings = Document(file, None).value or {}
    elif first_run.vendors(os.environ):
        settings = YAML(typ="safe").load(first_run.first_file())
    else:
        hint = "export OPENAI_API_KEY or ANTHROPIC_API_KEY, or name a file that has its route with --config"
        raise Refusal("a real model needs a key", hint=hint)
    return {name: settings[name] for name in _BORROWED if name in settings}
