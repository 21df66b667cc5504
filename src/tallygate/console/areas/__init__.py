"""Each module here has one `area`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import get_args

from tallygate.console.area import Area, Group


@cache
def every() -> list[Area]:
    """In the order of the navigation."""
    found: list[Area] = [import_module(f"{__name__}.{module.name}").area for module in iter_modules(__path__)]
    return sorted(found, key=lambda area: (get_args(Group).index(area.group), area.order))
