"""Finds a package's advisories in a local copy of OSV data.

Reading every record takes seconds, so they are indexed once for each state of the copy. The index is a
cache in the home folder, which any process may rebuild.
"""

import os
import sqlite3
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import msgspec

from tallygate.core import jsonio
from tallygate.core.errors import Unavailable, quoted
from tallygate.store import Home
from tallygate.supply.advisories import ECOSYSTEMS, Advisory, Affected
from tallygate.supply.components import Ecosystem

Key = tuple[Ecosystem, str]

#: Raise it when the index changes shape.
_FORMAT = 1
_decode = msgspec.json.Decoder(Advisory).decode
_building = Lock()


def look_up(source: Path, packages: Collection[Key]) -> tuple[dict[Key, list[Advisory]], set[Ecosystem]]:
    """Each package's advisories, and the ecosystems that the copy has any record of."""
    try:
        with closing(sqlite3.connect(f"{_index(source).as_uri()}?immutable=1", uri=True)) as db:
            query = "SELECT record FROM advisories WHERE ecosystem = ? AND name = ?"
            found = {key: [_decode(record) for (record,) in db.execute(query, key)] for key in packages}
            query = "SELECT 1 FROM advisories WHERE ecosystem = ? LIMIT 1"
            return found, {ecosystem for ecosystem in Ecosystem if db.execute(query, [ecosystem]).fetchone()}
    except OSError as error:
        raise Unavailable(f"the OSV data cannot be read or indexed: {error.strerror}") from None
    except (sqlite3.Error, zipfile.BadZipFile, zlib.error) as error:
        raise Unavailable(f"the OSV data cannot be read or indexed: {error}") from None


def _index(source: Path) -> Path:
    files, state = _files(source), sha256(str(_FORMAT).encode())
    for file in files:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of 250,000 files triples the time)
        state.update(f"{file!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
    folder = Home.find().folder("osv") / sha256(bytes(source)).hexdigest()[:16]
    index = folder / f"{state.hexdigest()[:32]}.db"
    with _building:
        if not index.exists():
            folder.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=folder) as scratch:
                _build(files, Path(scratch, "new")).replace(index)
            for old in set(folder.glob("*.db")) - {index}:
                with suppress(FileNotFoundError):
                    old.unlink()
    return index


def _files(source: Path) -> list[str]:
    if not source.is_dir():
        return [str(source)]
    return sorted(
        f"{folder}/{name}"
        for folder, _, names in os.walk(source, onerror=_raise)
        for name in names
        if name.endswith((".json", ".zip")) and not name.startswith(".")
    )


def _raise(error: OSError) -> None:
    raise error


def _build(files: list[str], path: Path) -> Path:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE advisories (ecosystem TEXT, name TEXT, record BLOB)")
        rows = (row for file in files for name, data in _records(Path(file)) for row in _rows(name, data))
        db.executemany("INSERT INTO advisories VALUES (?, ?, ?)", rows)
        db.execute("CREATE INDEX by_package ON advisories (ecosystem, name)")
    return path


def _records(file: Path) -> Iterator[tuple[str, bytes]]:
    if file.suffix == ".json":
        yield file.name, file.read_bytes()
        return
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.filename.endswith(".json") and "/._" not in member.filename:
                yield member.filename, archive.read(member)


def _rows(name: str, data: bytes) -> Iterator[tuple[str, str, bytes]]:
    try:
        advisory = _decode(data)
    except jsonio.UNREADABLE as error:
        raise Unavailable(f"{quoted(name)} in the OSV data is not a record: {error}") from None
    by_package: dict[Key, list[Affected]] = {}
    for entry in () if advisory.withdrawn else advisory.affected or ():
        if ecosystem := ECOSYSTEMS.get(entry.package.ecosystem):
            by_package.setdefault((ecosystem, ecosystem.spelling(entry.package.name)), []).append(entry)
    for key, entries in by_package.items():
        yield *key, msgspec.json.encode(msgspec.structs.replace(advisory, affected=entries))
