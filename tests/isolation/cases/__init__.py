"""One module for each area, with a list named `CASES`."""

import pkgutil
from importlib import import_module


def every_case():
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [case for module in modules for case in module.CASES]
