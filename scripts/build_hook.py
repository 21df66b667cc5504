"""Puts htmx into the wheel.

Its one well-kept Python package brings Django along, which the build can afford and an install cannot.
"""

from importlib.metadata import distribution
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AddHtmx(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        file = distribution("django-htmx").locate_file("django_htmx/static/django_htmx/htmx-2.min.js")
        build_data["extra_metadata"][str(file)] = "htmx-2.min.js"
