"""Checks a document against the schema, and words what is wrong."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tallygate.config.document import ConfigError, Document, Problem
from tallygate.config.schema import Config
from tallygate.core.errors import quoted

__all__ = ["ConfigError", "Problem", "load", "validate"]

M = TypeVar("M", bound=BaseModel)

_WORDING = {
    "decimal_parsing": ("{value} is not a number", "write digits with a point and no unit, like 1200.50"),
    "float_parsing": ("{value} is not a number", "write digits with a point and no unit, like 2.5"),
    "int_parsing": ("{value} is not a whole number", "write digits only, like 16000"),
    "dict_type": ("this should hold settings", "write 'name: value' lines, indented under it"),
    "model_type": ("this should hold settings", "write 'name: value' lines, indented under it"),
    "list_type": ("this should be a list", "write it like [a, b]"),
    "string_type": ("this should be text", "give it one value, in quotes"),
}


def load(path: Path, environ: Mapping[str, str] = os.environ, *, skip: Collection[str] = ()) -> Config:
    return validate(Document(path, environ, skip), Config)


def validate(document: Document, schema: type[M]) -> M:
    try:
        return schema.model_validate(document.value)
    except ValidationError as error:
        problems = {_problem(document, details) for details in error.errors()}
        raise ConfigError(sorted(problems, key=lambda problem: (problem.line, problem.message))) from None


def _problem(document: Document, error: ErrorDetails) -> Problem:
    where, context = error["loc"], error.get("ctx", {})
    if error["type"] == "mistake":
        return document.problem((*where, *context["at"]), context["message"], context["hint"])
    if error["type"] == "missing":
        return document.problem(where, f"the setting {where[-1]!r} is missing", "add it")
    if error["type"] == "literal_error":
        return document.problem(
            where, f"{quoted(error['input'])} is not a choice", f"use {context['expected']}"
        )
    if error["type"] in _WORDING:
        message, hint = _WORDING[error["type"]]
        return document.problem(where, message.format(value=quoted(error["input"])), hint)
    return document.problem(where, "this value is not allowed", error["msg"][0].lower() + error["msg"][1:])
