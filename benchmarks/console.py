"""Times each page of the console over a long history: `python -m benchmarks.console --help`."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import history
from tallygate import audit
from tallygate.console import PATH
from tallygate.testing.cases import filled
from tests.console import routes
from tests.console.people import Person, link
from tests.isolation.cases import approvals, console, console_pages, incidents, observe
from tests.isolation.world import Party, served_world
from tests.support.admin import Api
from tests.support.gateway import Gateway

REPEATS, BUDGET_MS, RUNS = 7, 200, 100
SEARCHES = (
    "audit?outcome=denied",
    "audit?text=nothing-has-this",
    "audit?until=2020-01-01",
    "policy/decisions?outcome=denied",
)


def timed(name: str, work: Callable[[], object], repeats: int = REPEATS) -> float:
    """Prints the first time and the median of the later ones, and returns that."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    median = statistics.median(times[1:])
    print(f"{name:72} first {times[0]:5.0f} ms, median {median:5.0f} ms", flush=True)
    return median


def last_of_some_runs(api: Api) -> str:
    return [api.ok("POST", "/runs", {})["id"] for _ in range(RUNS)][-1]


def time_pages(gateway: Gateway, tenant: str, run: str, repeats: int = REPEATS) -> list[float]:
    """Those that take no id, and those of a long run."""
    plain = [page for page in routes.pages(gateway.installation) if not _takes_id(page)]
    more = (f"runs/{run}", f"audit?run={run}", f"incidents/cases/{run}", *SEARCHES)
    with Person(gateway.url) as operator:
        operator.enter(link(gateway.installation, gateway.url, tenant, "operator"))
        return [
            timed(page, partial(operator.read, gateway.url + page), repeats)
            for page in (*plain, *(f"{PATH}/{page}" for page in more))
        ]


def time_the_rest(owner: Party, addresses: dict[str, str], run: str) -> list[float]:
    """A report that follows its page is timed too, and has no budget."""
    with Person(owner.gateway.url) as staff, Person(owner.gateway.url) as stranger:
        staff.enter("sign-in", key=owner.key)
        times = [timed(page, partial(staff.read, owner.gateway.url + to)) for page, to in addresses.items()]

        def submit(person: Person, address: str, **form: str) -> str:
            return person.submit(address, **form).raise_for_status().text

        stranger.csrf = ""
        review = f"{owner.gateway.url}/review/{approvals.a_request(owner)}"
        times.append(timed("a review with a pasted key", partial(submit, stranger, review, key=owner.key)))
        for name, address, form in _reports(owner, run):
            times.append(timed(name, partial(submit, staff, address, **form)))
            if 'name="patient"' in submit(staff, address, **form):
                timed("  what follows it", partial(submit, staff, address, patient="1", **form), 1)
        return times


def _takes_id(page: str) -> bool:
    return "{" in page or page == f"{PATH}/audit/event"


def _details(owner: Party) -> Iterator[tuple[str, str]]:
    """Each page that takes an id, with an object that its isolation case makes. One with no case fails."""
    cases = {case.route: case for case in (*approvals.CASES, *console.CASES, *console_pages.CASES)}
    for page in filter(_takes_id, routes.pages(owner.gateway.installation)):
        if "{seq}" in page:
            # Its case would read the whole record to find the newest event.
            with owner.gateway.installation.database.connect() as connection:
                yield page, page.format(seq=audit.length(connection, owner.name))
            continue
        case = cases[f"GET {page}"]
        made = str(case.make(owner))
        request = filled(case.request_of(owner), made)
        query = "".join(f"?{name}={value}" for name, value in request.get("params", {}).items())
        yield page, f"{PATH}/link/{made}" if "{token}" in page else request["url"] + query


def _reports(owner: Party, run: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    observe.a_past_window(owner)
    yield "policy: tests", "policy/edit", {"verb": "test"}
    yield "policy: replay", "policy/edit", {"verb": "replay"}
    yield "policy: try", "policy/try", {"tool": "mail/send"}
    yield "policy: observe mode's report", "policy/observe", {}
    about_run = owner.ok("POST", "/incidents", incidents.OPENING | {"subject": {"run": run}})["id"]
    for subject, incident in (("run", about_run), ("key", incidents.about_a_key(owner))):
        for report in ("impact", "postmortem"):
            yield f"an incident about a {subject}: {report}", f"incidents/{incident}/{report}", {}


def measure(owner: Party, rows: int) -> bool:
    gateway, run = owner.gateway, last_of_some_runs(owner)
    gateway.stop()
    began = time.perf_counter()
    history.seed(gateway, owner.name, rows, run)
    seeded = time.perf_counter()
    history.fold(gateway)
    print(f"{rows:,} rows: seeded in {seeded - began:.0f} s, folded in {time.perf_counter() - seeded:.0f} s")
    gateway.start()
    addresses = dict(_details(owner))
    return max(*time_pages(gateway, owner.name, run), *time_the_rest(owner, addresses, run)) < BUDGET_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} It fails if one takes {BUDGET_MS} ms.")
    parser.add_argument("--rows", type=int, default=1_000_000, help="usage rows, and as many audit events")
    parser.add_argument("--database-url", help="an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        served_world(Path(folder), database_url=options.database_url) as world,
    ):
        raise SystemExit(not measure(world.party(), options.rows))


if __name__ == "__main__":
    main()
