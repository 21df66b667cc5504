"""Ingestion and search at two sizes: `python -m benchmarks.knowledge --help`."""

import argparse
import asyncio
import random
import statistics
import string
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from tallygate.app.installation import Installation
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE, Caller
from tallygate.identity import tenants
from tallygate.knowledge.access import Reader, settings_of
from tallygate.knowledge.hits import Search
from tallygate.knowledge.service import KnowledgeBase
from tallygate.knowledge.uploads import Upload
from tallygate.store import Home, sight

PASSAGES_PER_DOCUMENT, WORDS_PER_PASSAGE, SEARCHES = 100, 100, 200
VOCABULARY = 50_000
#: The commonest words of a language are not indexed, so the ranks start after them.
FIRST_RANK = 30
#: With this many passages, nearly every query has a word that the reader can find.
MIN_CHECKED = 10_000
TENANT = "bench"
SETTINGS = TenantSettings.model_validate({"knowledge": {}})
CALLER = Caller(tenant=TENANT, actor=COMMAND_LINE, scopes=frozenset(), credential="cli")

Words = Callable[[int], str]


def language(chance: random.Random, letters: str, lengths: tuple[int, int], space: str) -> Words:
    """Made-up words, as frequent as Zipf's law has them. Queries are drawn like the text."""
    words = ["".join(chance.choices(letters, k=chance.randint(*lengths))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / (FIRST_RANK + rank) for rank in range(VOCABULARY)))
    return lambda count: space.join(chance.choices(words, cum_weights=weights, k=count))


async def measure(base: KnowledgeBase, sizes: list[int]) -> None:
    sight.limit_to(TENANT)
    chance, held = random.Random(0), 0
    english = language(chance, string.ascii_lowercase, (3, 9), " ")
    chinese = language(chance, "".join(map(chr, range(0x4E00, 0x4E00 + 3000))), (2, 2), "")
    for size in sorted(sizes):
        spent, before = 0.0, held
        while held < size:
            number = held // PASSAGES_PER_DOCUMENT
            words = chinese if number % 5 == 4 else english
            text = "".join(
                f"# {words(2)}\n{words(WORDS_PER_PASSAGE)}\n" for _ in range(PASSAGES_PER_DOCUMENT)
            )
            upload = Upload(source=f"{number}.md", publish=True, users=["ann"] if number % 4 == 3 else None)
            began = time.perf_counter()
            held += (await base.add(CALLER, settings_of(SETTINGS), upload, text.encode())).passages
            spent += time.perf_counter() - began
        print(f"{held:,} passages: added and published at {(held - before) / spent:,.0f} a second")
        for name, words in (("English", english), ("Chinese", chinese)):
            searches = [await _search(base, words(chance.randint(1, 8))) for _ in range(SEARCHES)]
            times, found = zip(*searches, strict=True)
            if size >= MIN_CHECKED and sum(found) < 0.9 * SEARCHES:
                raise SystemExit(f"only {sum(found)} of {SEARCHES} {name} searches found a passage")
            cuts = statistics.quantiles(times, n=100)
            print(f"  {name} search: p50 {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms", flush=True)


async def _search(base: KnowledgeBase, query: str) -> tuple[float, bool]:
    """Milliseconds, and whether anything was found."""
    began = time.perf_counter()
    found = await base.search(CALLER, Reader.of(TENANT, SETTINGS, "bob", None), Search(query=query))
    return (time.perf_counter() - began) * 1000, bool(found.results)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the knowledge service in this process.")
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000], help="in passages")
    parser.add_argument("--database", help="the URL of an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Home(Path(folder)), options.database or f"sqlite:///{folder}/bench.db")
        with installation.database.transaction(TENANT) as tx:
            tenants.create(tx, installation.vault, COMMAND_LINE, SETTINGS)
        asyncio.run(measure(KnowledgeBase(installation.database, installation.secrets, None), options.sizes))


if __name__ == "__main__":
    main()
