"""Tells LiteLLM's files from a client's, and reads a config with all that it includes."""

from pathlib import Path

from tallygate.clients import files
from tallygate.config.document import Document
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

MAX_INCLUDED = 1000

_SECTIONS = {"model_list", "litellm_settings", "general_settings", "router_settings", "credential_list"}
EXPORT_SECTIONS = ("keys", "teams", "users")


def kind_of(path: Path) -> str:
    """`config`, `export` or `client`. No client keeps its servers in YAML."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return "config"
    value = files.value_of(path, files.read_text(path))
    if isinstance(value, list):
        return "export" if value and all(isinstance(row, dict) for row in value) else "client"
    if isinstance(value, dict) and any(isinstance(value.get(name), list) for name in EXPORT_SECTIONS):
        return "export"
    return "config" if isinstance(value, dict) and _SECTIONS & value.keys() else "client"


def read(path: Path) -> Json:
    """As in LiteLLM, an included file's lists are appended, and its other sections replace earlier ones."""
    merged: Json = {}
    waiting, seen = [path], set[Path]()
    while waiting:
        if (file := waiting.pop(0)).resolve() in seen:
            continue
        if len(seen) > MAX_INCLUDED:
            raise Refusal(f"{path} includes over {MAX_INCLUDED:,} files")
        seen.add(file.resolve())
        sections = Document(file, None).value or {}
        if not isinstance(sections, dict):
            raise Refusal(f"{file} is not a LiteLLM config", hint="it should have sections like 'model_list'")
        included = sections.pop("include", None) or []
        if not isinstance(included, list) or not all(_is_path(name) for name in included):
            raise Refusal(f"{file}: 'include' should be a list of files")
        waiting += [_beside(name, file, path) for name in included]
        for name, value in sections.items():
            both_lists = isinstance(value, list) and isinstance(merged.get(name), list)
            merged[name] = merged[name] + value if both_lists else value
    return merged


def _is_path(name: object) -> bool:
    return isinstance(name, str) and name.isprintable()


def _beside(name: str, declaring: Path, root: Path) -> Path:
    return own if (own := declaring.parent / name).exists() else root.parent / name
