"""Settings for the review of a tenant's artifacts."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tallygate.config.fields import Count, LocalPath, Section, mistake

MAX_NAMED = 1000

_Named = list[Annotated[str, Field(min_length=1, max_length=256)]]


def _artifacts(value: str) -> str:
    kind, _, name = value.partition("/")
    if kind not in ("mcp_server", "agent", "skill") or not name or name.count("*") > 1:
        raise mistake(
            "cases cannot be named for this", hint="write mcp_server/NAME, agent/NAME or skill/NAME"
        )
    return value


class Registry(Section):
    """How new versions come into force, and what drift costs."""

    on_drift: Literal["withhold", "isolate"] = "withhold"
    """`isolate` also restarts a server that has drifted, and offers only its reads until it is approved."""
    judge: str | None = Field(default=None, min_length=1, max_length=256)
    """A model that gives a second opinion at review. The tenant pays for it."""
    review_agents: bool = False
    """A new or changed agent in the config file waits in quarantine for an approval or a canary."""
    cases: dict[Annotated[str, AfterValidator(_artifacts)], list[LocalPath]] = Field(default_factory=dict)
    """Files and folders of cases that a version must pass, by `KIND/NAME` with `*` as a wildcard in NAME."""
    exposure: _Named = Field(default_factory=list)
    """Servers whose new versions are attacked with generated cases, with `*` as a wildcard."""


class RouteRegistry(Section):
    """How new versions of model routes come into force, and what drift costs."""

    review_routes: bool = False
    """A new or changed route waits in quarantine for an approval or a canary, while the last one serves."""
    on_drift: Literal["alert", "hold"] = "alert"
    """`hold` also takes a route that has drifted out of use, until it is approved again."""


class Canary(Section):
    """Who gets a new version before everybody does, and when it is rolled back."""

    percent: int = Field(default=0, ge=0, le=100)
    """This share of runs. A caller with no run token counts as one run for each key and user."""
    keys: _Named = Field(default_factory=list, max_length=MAX_NAMED)
    """The ids of keys that always get it."""
    users: _Named = Field(default_factory=list, max_length=MAX_NAMED)
    """Users who always get it."""
    max_error_percent: int = Field(default=20, ge=0, le=100)
    """It is rolled back once more than this share of its uses has failed."""
    min_uses: Count = 10
    """Until it has had this many uses, the share is taken of this number."""

    @model_validator(mode="after")
    def _reaches_somebody(self) -> Self:
        if not (self.percent or self.keys or self.users):
            raise mistake("this canary would reach nobody", hint="give it a percent, a key or a user")
        return self
