"""Findings as SARIF 2.1.0, which code scanning services read."""

from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from tallygate.cli.output import visible
from tallygate.cli.scan.sources import ARCHIVES, Source
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json, encode

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.NOTE: "note", Severity.REVIEW: "warning", Severity.BLOCK: "error"}
#: In a message, brackets make a link and braces a placeholder.
_LITERAL = str.maketrans({"[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})


def log(sources: list[Source]) -> bytes:
    results = [_result(source.path, finding) for source in sources for finding in source.findings]
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("_", " ").capitalize()}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    driver = {"name": "Tallygate", "version": version("tallygate"), "rules": rules}
    run = {"tool": {"driver": driver}, "results": results}
    return encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _result(path: Path, finding: Finding) -> Json:
    # A line inside an archive is no line of the archive.
    in_archive = path.name.endswith(ARCHIVES)
    file = path / finding.place if path.is_dir() and (path / finding.place).is_file() else path
    physical: Json = {"artifactLocation": {"uri": _uri(file)}}
    if finding.line and not in_archive:
        physical["region"] = {"startLine": finding.line}
    excerpt = f": {finding.excerpt}" if finding.excerpt else ""
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": visible(f"{finding.place}: {finding.message}{excerpt}").translate(_LITERAL)},
        "locations": [
            {"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": finding.place}]}
        ],
    }


def _uri(file: Path) -> str:
    """Relative to the working folder where it can be, which is how a service finds it in a repository."""
    file, here = file.resolve(), Path.cwd()
    return quote(bytes(file.relative_to(here))) if file.is_relative_to(here) else file.as_uri()
