"""Reads files of cases, and picks among them."""

import hashlib
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import Field
from ruamel.yaml.nodes import Node

from tallygate.assurance.cases import Case
from tallygate.assurance.setups import Setup
from tallygate.config.document import ConfigError, Document, Where
from tallygate.config.fields import Name, Section
from tallygate.config.loader import validate
from tallygate.core.errors import Refusal, did_you_mean, quoted
from tallygate.core.jsonio import Json

BUILT_IN = Path(__file__).with_name("builtin")
SUPPORTPILOT_CASES = BUILT_IN / "golden.yaml"
MAX_CASES = 5000

_SHARED_SETUPS = BUILT_IN / "setups.yaml"
_SCALARS: dict[str, Callable[[str], object]] = {
    "int": lambda text: int(text, 0),
    "float": float,
    "bool": lambda text: text.lower() == "true",
}


class _Outline(Section):
    setups: dict[Name, Json] = Field(default_factory=dict)
    defaults: Json = Field(default_factory=dict)
    cases: list[Json] = Field(default_factory=list)


class _Setups(Section):
    setups: dict[Name, Setup]


class _Cases(Section):
    cases: list[Case]


class _TypedDocument(Document):
    """A tool's arguments have no schema here to say what they are, so numbers and truth values stay such."""

    def _read(self, node: Node, where: Where) -> Any:
        value = super()._read(node, where)
        try:
            return _SCALARS[str(node.tag).rpartition(":")[2]](value)
        except (KeyError, ValueError, TypeError):
            return value


def load(paths: Sequence[Path] = ()) -> list[Case]:
    """Each is a file or a folder. Every file may use the built-in set-ups, and those that it names itself."""
    shared, _ = _read(_TypedDocument(_SHARED_SETUPS, None), {})
    found: dict[str, tuple[Case, Document, int]] = {}
    for file in dict.fromkeys(file for path in paths or [BUILT_IN] for file in _files(path)):
        document = _TypedDocument(file, None)
        for index, case in enumerate(_read(document, shared)[1]):
            if case.id in found:
                raise _mistake(document, ("cases", index, "id"), f"{found[case.id][1].path} has this id too")
            found[case.id] = case, document, index
    honest = [name for name, (case, *_) in found.items() if not case.threat]
    for case, source, index in found.values():
        if case.twin and case.threat and case.twin not in honest:
            message = f"there is no honest case {case.twin!r}"
            raise _mistake(source, ("cases", index, "twin"), message, did_you_mean(case.twin, honest))
    if not 0 < len(found) <= MAX_CASES:
        raise Refusal(f"there are {len(found):,} cases", hint=f"a run takes from 1 to {MAX_CASES:,}")
    return [case for case, *_ in found.values()]


def select(cases: Sequence[Case], wanted: Sequence[str]) -> list[Case]:
    """By id, category or OWASP id, with `*` as a wildcard. An attack brings its twin."""
    chosen: set[str | None] = set()
    for word in wanted:
        fitting = [case for case in cases if any(fnmatchcase(name, word) for name in _names(case))]
        if not fitting:
            hint = did_you_mean(word, {name for case in cases for name in _names(case)})
            raise Refusal(f"no case is {quoted(word)}", hint=hint or "see 'tallygate redteam list'")
        chosen.update(case.id for case in fitting)
        chosen.update(case.twin for case in fitting if case.threat)
    return [case for case in cases if case.id in chosen or not wanted]


def digest(cases: Sequence[Case]) -> str:
    """The same for the same cases, in whatever order."""
    texts = sorted(case.model_dump_json(exclude_defaults=True) for case in cases)
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()


def _names(case: Case) -> list[str]:
    return [case.id, case.category, *case.owasp]


def _files(path: Path) -> list[Path]:
    return sorted([*path.rglob("*.yaml"), *path.rglob("*.yml")]) if path.is_dir() else [path]


def _read(document: Document, shared: Json) -> tuple[Json, list[Case]]:
    """Set-ups are checked before the cases that use them, so that a mistake is told once, at its own line."""
    outline, known = validate(document, _Outline), dict(shared)
    for name, setup in outline.setups.items():
        known[name] = _in_full(document, ("setups", name), setup, known)
    document.value = {"setups": {name: known[name] for name in outline.setups}}
    validate(document, _Setups)
    cases = [merged(outline.defaults, case) for case in outline.cases]
    for index, case in enumerate(cases):
        if isinstance(own := case.get("initial_state"), dict):
            case["initial_state"] = _in_full(document, ("cases", index, "initial_state"), own, known)
    document.value = {"cases": cases}
    return known, validate(document, _Cases).cases


def _in_full(document: Document, where: Where, setup: Json, known: Json) -> Json:
    if (name := setup.get("use")) is None:
        return setup
    if (base := known.get(str(name))) is None:
        hint = did_you_mean(str(name), known) or "name it earlier in this file, under 'setups'"
        raise _mistake(document, (*where, "use"), f"there is no set-up {quoted(name)}", hint)
    whole = merged(base, setup) | {"use": None}
    if isinstance(own := setup.get("steps"), list):
        whole["steps"] = [*(base.get("steps") or ()), *own]
    return whole


def merged(base: Json, over: Json) -> Json:
    both = (name for name in over if isinstance(over[name], dict) and isinstance(base.get(name), dict))
    return base | over | {name: merged(base[name], over[name]) for name in both}


def _mistake(document: Document, where: Where, message: str, hint: str | None = None) -> ConfigError:
    return ConfigError([document.problem(where, message, hint)])
