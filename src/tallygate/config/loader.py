"""Checks a document against the schema, and words what is wrong."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tallygate.config.document import ConfigError, Document, Problem, Where
from tallygate.config.schema import Config
from tallygate.core.errors import Refusal, quoted

__all__ = ["ConfigError", "Problem", "checked", "invalid", "load", "validate"]

M = TypeVar("M", bound=BaseModel)

#: A request is told of this many of its mistakes.
MAX_REPORTED = 5

_WORDING = {
    "decimal_parsing": (
        "{value} is not a number",
        "write digits with a point and no unit, like 0.05 or 1200",
    ),
    "decimal_type": ("this should be a number", "give it one, or leave the setting out"),
    "float_parsing": ("{value} is not a number", "write digits with a point and no unit, like 2.5"),
    "int_parsing": ("{value} is not a whole number", "write digits only, like 16000"),
    "dict_type": ("this should hold settings", "write 'name: value' lines, indented under it"),
    "model_type": ("this should hold settings", "write 'name: value' lines, indented under it"),
    "list_type": ("this should be a list", "write it like [a, b]"),
    "string_type": ("this should be text", "give it one value, in quotes"),
}


def load(path: Path, environ: Mapping[str, str] = os.environ, *, skip: Collection[str] = ()) -> Config:
    return validate(Document(path, environ, skip), Config)


def load_section(name: str, path: Path | None) -> Config:
    """The rest of the file is skipped, so its variables need not be set. With no file, the defaults."""
    return load(path, skip=Config.model_fields.keys() - {name}) if path else Config()


def validate(document: Document, schema: type[M]) -> M:
    try:
        return schema.model_validate(document.value, context={"folder": document.path.absolute().parent})
    except ValidationError as error:
        problems = {document.problem(*_worded(details)) for details in error.errors()}
        raise ConfigError(sorted(problems, key=lambda problem: (problem.line, problem.message))) from None


def checked(schema: type[M], values: Mapping[str, object]) -> M:
    """For values that come from a command or a request, and so have no file or line."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def invalid(errors: Sequence[ErrorDetails]) -> Refusal:
    sentences = []
    for where, message, hint in map(_worded, errors[:MAX_REPORTED]):
        place = f"{quoted('.'.join(map(str, where)))}: " if where else ""
        sentences.append(place + message + (f" ({hint})" if hint else ""))
    return Refusal("; ".join(sentences))


def _worded(error: ErrorDetails) -> tuple[Where, str, str | None]:
    """Only a value that was meant as a number or a choice is quoted: any other may be a secret."""
    kind, where, context = error["type"], error["loc"], error.get("ctx", {})
    if kind == "mistake":
        return (*where, *context["at"]), context["message"], context["hint"]
    if kind == "missing":
        return where, f"{where[-1]!r} is missing", "add it"
    if kind in ("literal_error", "enum"):
        shown = quoted(error["input"]) if isinstance(error["input"], str) else "this"
        return where, f"{shown} is not a choice", f"use {context['expected']}"
    if kind in _WORDING:
        message, hint = _WORDING[kind]
        return where, message.format(value=quoted(error["input"])), hint
    said = error["msg"].replace(" after validation", "")
    return where, "this value is not allowed", said[0].lower() + said[1:]
