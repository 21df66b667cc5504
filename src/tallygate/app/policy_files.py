"""Applies and checks the policy files that the config file names."""

from pathlib import Path

from tallygate.app.installation import Installation
from tallygate.config import Config, ConfigError, Problem
from tallygate.config.document import Document
from tallygate.core.errors import Refusal
from tallygate.policy import versions
from tallygate.policy.drafts import Draft, prove, tests_beside
from tallygate.store import Transaction


def apply(_installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare. A mistake or a failed test is a ConfigError."""
    path = _paths(config, folder).get(tx.tenant)
    versions.declare(tx, Draft.read(path) if path else None)


def files(config: Config, folder: Path) -> list[Path]:
    """Those whose change calls for a reload. A file of tests is listed even while it does not exist."""
    return [file for path in _paths(config, folder).values() for file in (path, tests_beside(path))]


def check(document: Document, config: Config) -> list[Problem]:
    problems = []
    for tenant, path in _paths(config, document.path.parent).items():
        try:
            prove(Draft.read(path))
        except ConfigError as error:
            problems += error.problems
        except Refusal as refusal:
            problems.append(document.problem(("tenants", tenant, "policy"), refusal.message))
    return list(dict.fromkeys(problems))


def _paths(config: Config, folder: Path) -> dict[str, Path]:
    return {name: folder / tenant.policy for name, tenant in config.tenants.items() if tenant.policy}
