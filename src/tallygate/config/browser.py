"""Settings for a tenant's browser."""

from typing import Literal

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.config.sandbox import Domain, Outputs
from tallygate.core.labels import DataClass


class Browser(Section):
    """Where its agents may browse, and what they may do there."""

    domains: list[Domain] = Field(min_length=1)
    """All that pages may load from. Without `:PORT`, on ports 80 and 443."""
    approval: Literal["confirm", "human"] = "confirm"
    """Who is asked about a submit or a click that may act: the user, or a reviewer."""
    free_typing: bool = False
    """Lets agents fill in fields unasked. A page's scripts can read and send whatever is typed."""
    clearance: DataClass = DataClass.INTERNAL
    """The most closely held data that a run may have read, for it to open a page or act on one."""
    downloads: Outputs | None = None
    """Turns on downloads, and says which files agents get."""
    uploads: list[str] = Field(default_factory=list)
    """The endings of the text files that agents may upload, such as `csv`. Default: none."""
    scripts: bool = False
    """Offers `browser_evaluate`, which runs an agent's JavaScript in the page. Each call asks."""
