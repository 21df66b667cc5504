"""Reads what LiteLLM's /key/list, /team/list and /user/list return, or the rows of the same tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.clients import files
from tallygate.clients.litellm.source import EXPORT_SECTIONS
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

#: Members of a row that change nothing about a call.
BOOKKEEPING = (
    *("created_at", "created_by", "updated_at", "updated_by", "settings_updated_at", "last_active"),
    *("budget_reset_at", "total_spend", "model_spend", "rotation_count", "last_rotation_at", "key_name"),
    *("key_type", "team_alias", "team_id", "user_id", "user_alias", "user_email", "teams", "keys"),
    *("key_count", "members", "members_count", "budget_id"),
)


@dataclass
class Export:
    #: By the hash, the team's id and the user's id. Pages may overlap, and a team's row lists its keys too.
    keys: dict[str, Json] = field(default_factory=dict)
    teams: dict[str, Json] = field(default_factory=dict)
    users: dict[str, Json] = field(default_factory=dict)
    #: How many keys LiteLLM said that it has.
    total: int = 0


def read(paths: Iterable[Path]) -> Export:
    export = Export()
    for path in paths:
        value = files.value_of(path, files.read_text(path))
        sections = [value.get(name) for name in EXPORT_SECTIONS] if isinstance(value, dict) else [value]
        if not any(isinstance(rows, list) for rows in sections):
            raise Refusal(f"{path} lists no keys, teams or users", hint="see docs/migration.md")
        for row in (row for rows in sections if isinstance(rows, list) for row in rows):
            _add(export, row, path)
        if isinstance(value, dict) and "keys" in value and isinstance(value.get("total_count"), int):
            export.total = max(export.total, value["total_count"])
    return export


def _add(export: Export, row: object, path: Path) -> None:
    if not isinstance(row, dict):
        raise Refusal(f"{path} has hashes without their limits", hint="ask for return_full_object=true")
    if "token" in row or "key_name" in row:
        rows, name = export.keys, row.get("token") or f"unknown {len(export.keys)}"
    elif "user_id" in row:
        rows, name = export.users, row["user_id"]
    elif "team_id" in row:
        rows, name = export.teams, row["team_id"]
        for key in row["keys"] if isinstance(row.get("keys"), list) else ():
            _add(export, key, path)
    else:
        raise Refusal(f"{path} has a row with no token, team_id or user_id")
    rows.setdefault(str(name), {}).update({k: v for k, v in row.items() if v is not None and v is not False})
