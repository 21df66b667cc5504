"""Where SupportPilot's model is."""

import os
from pathlib import Path

from ruamel.yaml import YAML

from tallygate import config
from tallygate.app import first_run
from tallygate.config.document import Document
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import model

_BORROWED = ("currency", "usd_rate", "providers", "models")


def scripted(url: str) -> Json:
    return {
        "providers": {model.NAME: {"api": "openai", "base_url": f"{url}/v1"}},
        "models": {model.NAME: {"provider": model.NAME, "price": {"input": 0, "output": 0}}},
    }


def real(file: Path | None) -> Json:
    """The routes of `file`, or else those of the vendors' keys. Variables stay as they are written."""
    if file:
        config.load(file, skip=("tenants", "shared_servers"))
        settings = Document(file, None).value or {}
    elif first_run.vendors(os.environ):
        settings = YAML(typ="safe").load(first_run.first_file(os.environ))
    else:
        hint = "export OPENAI_API_KEY or ANTHROPIC_API_KEY, or name a file that has its route with --config"
        raise Refusal("a real model needs a key", hint=hint)
    return {name: settings[name] for name in _BORROWED if name in settings}
