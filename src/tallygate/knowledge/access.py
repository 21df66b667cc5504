"""Who may read a document, and when."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field
from sqlalchemy import Row

from tallygate.config.fields import Section, mistake
from tallygate.config.knowledge import Knowledge
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.errors import Conflict
from tallygate.core.labels import DataClass
from tallygate.identity.principals import MAX_NAME_LENGTH

MAX_READERS = 200
#: The bounds of a version that has no effective dates.
ALWAYS, NEVER = -(2**62), 2**62


def _printable(value: str) -> str:
    if not value.isprintable():
        raise mistake("this has a control or invisible character in it")
    return value


Line = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_printable)]
Principal = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_printable)]


class Access(Section):
    """Who may read a document, in all its versions. What is left out stays as it is."""

    users: Annotated[list[Principal], Field(max_length=MAX_READERS)] | None = None
    """Only these users and its owner. `*` is everyone, which is the default where there is no owner."""
    agents: Annotated[list[Principal], Field(max_length=MAX_READERS)] | None = None
    """Only these agents. `*`, the default, is any agent or none."""
    data_class: DataClass | None = None
    """How closely it is held. Default: `internal`."""

    def columns(self) -> dict[str, object]:
        lists = {"users": self.users, "agents": self.agents}
        given: dict[str, object] = {
            name: None if "*" in names else sorted(set(names))
            for name, names in lists.items()
            if names is not None
        }
        return given | ({"data_class": self.data_class.value} if self.data_class else {})


def settings_of(tenant: TenantSettings) -> Knowledge:
    if tenant.knowledge is None:
        raise Conflict(
            "this tenant has no knowledge base",
            code="knowledge_off",
            hint="add 'knowledge: {}' to its settings",
        )
    return tenant.knowledge


def is_open_to(document: Row[Any], user: str | None) -> bool:
    return document.users is None or user in (*document.users, document.owner)


class Reader(NamedTuple):
    tenant: str
    settings: Knowledge
    user: str | None
    #: Without its version.
    agent: str | None
    clearance: DataClass
    now: int

    @classmethod
    def of(cls, tenant: str, settings: TenantSettings, user: str | None, agent: str | None) -> Self:
        clearance = settings.flow.audience(agent).cleared_for
        name = agent and agent.partition("@")[0]
        return cls(tenant, settings_of(settings), user, name, clearance, clock.now())

    def may_read(self, published: Row[Any]) -> bool:
        """The last word on a published version of its tenant. `index` applies the same rules beforehand."""
        return bool(
            is_open_to(published, self.user)
            and (published.agents is None or self.agent in published.agents)
            and DataClass(published.data_class).rank <= self.clearance.rank
            and published.effective_from <= self.now < published.effective_until
        )
