"""Finds what `threats` and `report` read: the model, the config file, the store and the last review."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

import typer

from tallygate import config, threats
from tallygate.app.apply import file_in_use, named_file
from tallygate.app.installation import Installation
from tallygate.app.surface import of_store
from tallygate.cli.store import is_installed
from tallygate.config import Config
from tallygate.config.document import UnsetVariables
from tallygate.store import Home
from tallygate.threats import Loaded, Results, evidence, reviews, surface
from tallygate.threats.reviews import Change, Origin, Snapshot
from tallygate.threats.surface import Item

DEFAULT_MODEL = Path("threats.yaml")
MODEL_HELP = f"Default: the config's threat_model, else {DEFAULT_MODEL} if it is here, else Tallygate's own."

ConfigFile = Annotated[Path | None, typer.Option("--config", help="Default: the one in use.")]
JUnit = Annotated[list[Path] | None, typer.Option(help="Test results as JUnit XML. Repeat it for more.")]
Reruns = Annotated[
    list[Path] | None, typer.Option("--rerun", help="The same, but a pass here undoes an earlier failure.")
]


class Inputs:
    def __init__(self, model: Path | None, config_file: Path | None) -> None:
        """It makes no installation, and applies no config."""
        self.installation = Installation() if is_installed(Home.find()) else None
        self.config_file = config_file or (
            file_in_use(self.installation) if self.installation else named_file(None)
        )
        #: What could not be checked, in sentences.
        self.gaps: list[str] = []
        self.loaded = self._load(model)

    def _load(self, given: Path | None) -> Loaded:
        named = None
        if self.config_file and not given:
            named = config.load(
                self.config_file, skip=Config.model_fields.keys() - {"threat_model"}
            ).threat_model
        here = DEFAULT_MODEL if DEFAULT_MODEL.exists() else threats.BUILT_IN
        return threats.load(Path(given or named or here))

    @property
    def review_file(self) -> Path:
        """Beside the model; for Tallygate's own, beside the config file."""
        beside_config = (self.config_file or DEFAULT_MODEL).with_name(DEFAULT_MODEL.name)
        model = beside_config if self.loaded.built_in else self.loaded.document.path
        return model.with_suffix(".reviewed.json")

    @cached_property
    def reviewed(self) -> Snapshot | None:
        return reviews.read(self.review_file)

    @cached_property
    def surface(self) -> dict[Origin, list[Item]]:
        found: dict[Origin, list[Item]] = {}
        if self.installation:
            found["store"] = list(of_store(self.installation))
        try:
            if self.config_file:
                found["config"] = list(surface.of_config(config.load(self.config_file)))
        except UnsetVariables:
            if not self.installation:
                raise
            self.gaps.append(
                "The config file needs variables that are not set, so only what was applied counts."
            )
        return found

    def changes(self) -> list[Change] | None:
        """A model of one's own asks for a first review. Tallygate's is of the product, and does not."""
        if not self.surface:
            self.gaps.append("There is no config file or installation, so no surface was compared.")
        elif self.loaded.built_in and not self.reviewed:
            self.gaps.append("No review of this deployment is recorded: see `tallygate threats review`.")
        else:
            return reviews.changes(self.reviewed, self.surface)
        return None

    def answers(self) -> dict[str, evidence.Answer] | None:
        if not self.installation:
            self.gaps.append("There is no installation here, so no audit record or registry was read.")
            return None
        with self.installation.database.connect() as connection:
            return evidence.answers(connection, self.loaded.model.queries)


def results_in(files: Sequence[Path] | None, reruns: Sequence[Path] | None) -> Results:
    results = Results()
    for path in files or ():
        results.read(path)
    for path in reruns or ():
        results.read(path, rerun=True)
    return results
