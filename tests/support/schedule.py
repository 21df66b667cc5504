"""Splits the suite into the units that xdist hands out, and puts the longest first."""

from collections import Counter

import pytest


def arrange(items):
    """The sort is stable, so pytest's own order still saves fixtures from being set up twice."""
    units = {item: _unit(item) for item in items}
    sizes = Counter(units.values())
    for item, (_, name) in units.items():
        item.add_marker(pytest.mark.xdist_group(name))
    items.sort(key=lambda item: (units[item][0], -sizes[units[item]], units[item][1]))


def _unit(item):
    """A rank and a name. Tests that share a gateway stay in one process, so that it is started once."""
    if "shared_gateway" in item.fixturenames:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return 0, parameters.get("database_kind", "sqlite")
    if item.get_closest_marker("slow"):
        return 1, item.nodeid
    return 2, str(item.path.parent)
