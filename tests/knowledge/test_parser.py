import sys

import pytest

from tallygate.knowledge import extraction, parser
from tallygate.knowledge.formats.content import Job
from tests.support import needs

pytestmark = [pytest.mark.long, pytest.mark.anyio]


async def test_the_parser_sees_its_installation_and_no_other_file(tmp_path):
    needs.program("bwrap")
    assert await parser.has_sandbox()
    (private := tmp_path / "private").write_text("text")
    looking = f"import os, selectolax; print(os.path.exists({str(private)!r}))"
    assert (await parser.confined([sys.executable, "-c", looking], 30, b"")).stdout == b"False\n"


async def test_files_are_still_read_where_there_is_no_sandbox(monkeypatch):
    monkeypatch.setattr(parser, "_proven", False)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert not await parser.has_sandbox()
    assert (await extraction.extract(Job("html", "utf-8", None, 60), b"<p>Five days.")).text == "Five days."
