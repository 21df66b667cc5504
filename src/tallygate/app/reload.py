"""Applies the config file again whenever it changes. A bad file changes nothing."""

import logging
import threading
import time
from pathlib import Path

from tallygate import audit, config
from tallygate.alerts import raise_alert
from tallygate.app import policy_files
from tallygate.app.apply import apply, mark_rejected
from tallygate.app.installation import Installation
from tallygate.config import Config
from tallygate.config.document import UnsetVariables
from tallygate.core.callers import CONFIG_FILE, SYSTEM
from tallygate.core.errors import Refusal, Unavailable

log = logging.getLogger("tallygate")

CHECK_SECONDS = 0.2


def browser_warning(wanted: Config, workers: int) -> str | None:
    if workers > 1 and (browsing := [name for name, tenant in wanted.tenants.items() if tenant.browser]):
        return (
            f"the tenant {browsing[0]!r} has a browser, which lives in one worker. A call that "
            "reaches another fails with no_page. Use --workers 1, and more replicas if you need them."
        )
    return None


class Reloader:
    def __init__(self, installation: Installation, path: Path, workers: int) -> None:
        """Make it before the first load, so that an edit in between is not missed."""
        self._installation = installation
        self._path = path
        self._workers = workers
        self._files = [path]
        self._applied = self._version()

    def start(self, applied: Config) -> None:
        self._follow(applied)
        threading.Thread(target=self._watch, name="config", daemon=True).start()

    def request(self) -> None:
        self._applied = []

    def _follow(self, wanted: Config) -> None:
        """The policy files that it names count as a part of it. A change in that list causes a reload."""
        self._files = [self._path, *policy_files.files(wanted, self._path.absolute().parent)]

    def _version(self) -> list[tuple[int, ...]]:
        return [_stamp(file) for file in self._files]

    def _watch(self) -> None:
        seen = self._applied
        while True:
            time.sleep(CHECK_SECONDS)
            before, seen = seen, self._version()
            # An editor may be halfway through saving, so the file must first stay the same for a moment.
            if seen == before != self._applied:
                try:
                    self._reload()
                except Unavailable:
                    continue
                except Exception:
                    log.exception("%s could not be applied", self._path)
                self._applied = seen

    def _reload(self) -> None:
        try:
            wanted = config.load(self._path)
            if not wanted.model_fields_set:
                raise Refusal(f"{self._path} is empty")
            self._follow(wanted)
            apply(self._installation, wanted, self._path)
        except Unavailable:
            raise
        except Refusal as refusal:
            log.error("the config was not reloaded, and the last good one stays in force:\n%s", refusal)
            with self._installation.database.transaction(SYSTEM) as tx:
                if not isinstance(refusal, UnsetVariables):
                    mark_rejected(tx, self._path)
                audit.record(tx, CONFIG_FILE, "config.apply", "denied", reasons=[refusal.code])
                raise_alert(tx, "config.rejected", f"{self._path.name} has a mistake, and was not reloaded")
        else:
            log.info("reloaded %s", self._path)
            if warning := browser_warning(wanted, self._workers):
                log.warning("%s", warning)


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        stat = file.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_mtime_ns, stat.st_size
