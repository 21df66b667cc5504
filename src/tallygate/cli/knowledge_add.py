"""`tallygate knowledge add`."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import knowledge as knowledge_api
from tallygate.cli.gateway import Content, Gateway, reach
from tallygate.cli.output import AsJson, Tenant, note, print_json, print_table, visible
from tallygate.cli.store import open_applied
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass
from tallygate.knowledge import uploads

Users = Annotated[list[str] | None, typer.Option("--user", help="Only this user may read it. '*' is all.")]
Agents = Annotated[list[str] | None, typer.Option("--agent", help="Only this agent may read it. '*' is all.")]
Secrecy = Annotated[DataClass | None, typer.Option("--class", help="How closely it is held.")]
_SIGNATURE = ".sig"


def add(
    tenant: Tenant,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files and folders.")],
    publish: Annotated[bool, typer.Option("--publish", help="Publish those that need no review.")] = False,
    source: Annotated[
        str | None, typer.Option(help="One file's source, or a prefix that ends in '/'. Default: its path.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="The user whose own document it is.")] = None,
    users: Users = None,
    agents: Agents = None,
    data_class: Secrecy = None,
    effective_from: Annotated[str | None, typer.Option("--from", help="Not found before this date.")] = None,
    effective_until: Annotated[
        str | None, typer.Option("--until", help="Not found from this date on.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Default: the file's own, or its name.")] = None,
    kind: Annotated[str | None, typer.Option("--format", help="Default: by the file's suffix.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of text files. Default: UTF-8.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check files and add them. A refused file does not stop the others. FILE.sig is FILE's signature."""
    given = {"owner": owner, "users": users, "agents": agents, "data_class": data_class, "title": title}
    given |= {"effective_from": effective_from, "effective_until": effective_until}
    given |= {"format": kind, "encoding": encoding}
    terms = {"publish": publish, **{name: value for name, value in given.items() if value is not None}}
    checked(uploads.Upload, {**terms, "source": source or "file"})
    files = _sources(paths, source)
    gateway = reach(tenant, open_applied)
    rows = gateway.run(_add_all(gateway, files, terms))
    if as_json:
        print_json({"items": rows})
    else:
        columns = ("source", "document", "version", "state", "passages")
        print_table(columns, ([row.get(name) for name in columns] for row in rows), empty="")
    if any(row["state"] == "refused" for row in rows):
        raise typer.Exit(1)


def _sources(paths: list[Path], given: str | None) -> dict[str, Path]:
    found = [entry for path in paths for entry in _files(path)]
    if not found:
        raise Refusal("there are no files there")
    if given and not given.endswith("/"):
        if len(found) > 1:
            raise Refusal("--source names one file", hint="end it with '/' to make it a prefix")
        return {given: found[0][1]}
    sources: dict[str, Path] = {}
    for name, path in found:
        if sources.setdefault((given or "") + name, path) != path:
            raise Refusal(f"two files would have the source {name!r}", hint="add their folders instead")
    return sources


def _name(path: Path) -> Path:
    """A relative path is kept whole, so that a file has one source whether it or its folder is added."""
    if path.is_absolute() or ".." in path.parts:
        return Path((path.resolve() if path.is_dir() else path).name)
    return path


def _files(path: Path) -> Iterator[tuple[str, Path]]:
    """Inside a folder, links are left out: one could lead to any file that the operator may read."""
    if not path.is_dir():
        yield _name(path).as_posix(), path
        return
    for file in sorted(path.rglob("*")):
        inner = file.relative_to(path)
        aside = any(part.startswith((".", "~$")) for part in inner.parts) or file.suffix == _SIGNATURE
        if file.is_file() and not (aside or file.is_symlink()):
            yield (_name(path) / inner).as_posix(), file


async def _add_all(gateway: Gateway, files: dict[str, Path], terms: Json) -> list[Json]:
    rows, rules = [], await gateway.call(knowledge_api.read_upload_rules)
    for count, (source, path) in enumerate(files.items(), 1):
        try:
            upload, data = _read(rules, path, {**terms, "source": source})
            added = await gateway.call(knowledge_api.add_document, upload, Content(data))
            row = added.model_dump(mode="json")
            outcome = ", ".join([added.state, *sorted({finding.kind for finding in added.findings})])
        except Refusal as refusal:
            row = {"state": "refused", "error": {"code": refusal.code, "message": str(refusal)}}
            outcome = f"refused: {refusal}"
        rows.append({"source": visible(source), **row})
        note(visible(f"[{count}/{len(files)}] {source}: {outcome}"))
    return rows


def _read(rules: knowledge_api.UploadRules, path: Path, terms: Json) -> tuple[uploads.Upload, bytes]:
    signature = path.with_name(path.name + _SIGNATURE)
    usual: Json = {"format": uploads.FORMATS.get(path.suffix.lower())}
    try:
        if rules.takes_signatures and signature.is_file():
            usual["signature"] = base64.b64encode(signature.read_bytes()).decode()
        uploads.check_size(rules.max_file_megabytes, path.stat().st_size)
        return checked(uploads.Upload, usual | terms), path.read_bytes()
    except OSError as error:
        raise Refusal(f"the file cannot be read: {error.strerror}", code="os_error") from None
