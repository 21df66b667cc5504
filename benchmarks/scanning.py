"""The scanner's speed, and how many texts of a file it flags: `python -m benchmarks.scanning --help`."""

import argparse
import base64
import json
import random
import sysconfig
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.text import passage
from tallygate import scan
from tallygate.config.guard import Guard
from tallygate.guard.results import scanned

SIZE = 10_000_000
ROUNDS = 3
_TEXT_MEMBERS = ("prompt", "text")
_EVERYTHING = Guard.model_validate({"results": {"passwords": "flag", "personal_data": "flag"}})


def _texts() -> Iterator[tuple[str, str]]:
    chance = random.Random(0)
    yield "english", passage(SIZE, chance)
    yield "chinese", passage(SIZE, chance, "chinese")
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted([*library.glob("*.py"), *library.glob("[a-r]*/*.py")])
    yield "code", "".join(file.read_text() for file in files)[:SIZE]
    yield "base64", base64.b64encode(chance.randbytes(SIZE * 3 // 4)).decode()


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def one_round() -> float:
        began = time.process_time()
        for _ in range(repeats):
            work()
        return (time.process_time() - began) / repeats

    return min(one_round() for _ in range(ROUNDS))


def _guarding(settings: Guard, text: str) -> tuple[Callable[[], object], int]:
    content = msgspec.json.encode([{"type": "text", "text": text}])
    result = {"content": msgspec.Raw(content)}
    return partial(scanned, settings, settings, result), len(content)


def speed() -> Iterator[str]:
    for name, text in _texts():
        rates = []
        for settings in (Guard(), _EVERYTHING):
            work, size = _guarding(settings, text)
            rates.append(size / _seconds(work) / 1e6)
        yield f"{name}: {rates[0]:.0f} MB/s by default, {rates[1]:.0f} MB/s with every detector"
    yield f"a short result: {_seconds(_guarding(Guard(), 'Call 1234')[0], 20_000) * 1e6:.1f} µs"


def rate(path: Path, *, show: str | None) -> Iterator[str]:
    lines = [line for line in path.read_text().split("\n") if line.strip()]
    flagged = 0
    for line in lines:
        record = json.loads(line)
        text = next((record[name] for name in _TEXT_MEMBERS if name in record), line).encode()
        kinds = scan.signs_of_injection(text) | {finding.kind for finding in scan.SECRETS.find(text)}
        flagged += bool(kinds)
        if show == ("flagged" if kinds else "passed"):
            yield f"  {sorted(kinds)} {text.decode()[:200]!r}"
    yield f"{path.name}: {flagged} of {len(lines)} flagged ({flagged / max(len(lines), 1):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description="With no file, measures the speed in CPU time.")
    parser.add_argument("files", nargs="*", type=Path, help="JSON Lines: `prompt`, `text`, or the whole line")
    parser.add_argument("--show", choices=("flagged", "passed"), help="print those texts")
    options = parser.parse_args()
    for report in [rate(path, show=options.show) for path in options.files] or [speed()]:
        for line in report:
            print(line)


if __name__ == "__main__":
    main()
