"""Reads a threat model, and keeps its lines so that a finding can point at one."""

from dataclasses import dataclass
from pathlib import Path

from tallygate.config import ConfigError, Deployment
from tallygate.config.document import Document
from tallygate.config.loader import validate
from tallygate.core.errors import did_you_mean
from tallygate.threats.schema import Model

BUILT_IN = Path(__file__).with_name("tallygate.yaml")
STARTER = Path(__file__).with_name("starter.yaml")


@dataclass(frozen=True)
class Loaded:
    model: Model
    document: Document

    @property
    def built_in(self) -> bool:
        return self.document.path == BUILT_IN


def load(path: Path = BUILT_IN) -> Loaded:
    document = Document(path, None)
    model = validate(document, Model)
    dangling = [
        document.problem(where, f"there is no '{name}' among the {section}", did_you_mean(name, known))
        for where, name, section, known in model.references()
        if name not in known
    ]
    if dangling:
        raise ConfigError(sorted(dangling, key=lambda problem: problem.line))
    return Loaded(model, document)


def in_force(deployment: Deployment) -> Loaded:
    """The operator's model, or else Tallygate's own. It reads the file, so keep it off the event loop."""
    return load(Path(deployment.threat_model or BUILT_IN))
