"""Reads results from a file: promptfoo's, garak's, or a submission in our own form."""

from pathlib import Path

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.evals.datasets import read_text
from tallygate.evals.scanners import garak_report, promptfoo_results

_KINDS = "give promptfoo's .json, garak's .report.jsonl, or a body for POST /evals/runs"


def read(path: Path) -> Json:
    """Gives the members of a `Submission`, not yet checked."""
    text = read_text(path)
    try:
        if path.suffix.lower() == ".jsonl":
            return garak_report.submission(text)
        whole = jsonio.parse_object(text.encode(), str(path))
        if isinstance(whole.get("results"), dict):
            return promptfoo_results.submission(whole)
    except jsonio.UNREADABLE as error:
        raise Refusal(f"{path} is not a scanner's report: {str(error)[:200]!r}", hint=_KINDS) from None
    if not whole.keys() & {"results", "summary"}:
        raise Refusal(f"{path} has neither 'results' nor 'summary'", hint=_KINDS)
    return whole
