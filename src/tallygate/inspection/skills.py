"""Reviews the files of a skill."""

from collections.abc import Collection, Mapping

from tallygate.core.findings import Finding
from tallygate.inspection.definitions import scan_definition


def scan_skill(files: Mapping[str, bytes], *, other_tools: Collection[str] = ()) -> list[Finding]:
    return [
        finding
        for path, content in files.items()
        for finding in scan_definition(content.decode(errors="replace"), path, other_tools=other_tools)
    ]
