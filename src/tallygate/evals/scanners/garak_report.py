"""Reads garak's `.report.jsonl`. A case is one probe, as one detector judged it."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.evals.digests import digest
from tallygate.evals.scanners.quoting import excerpt


class _Kind(Struct):
    entry_type: str


class _Setup(Struct):
    target: str | None = field(default=None, name="plugins.target_name")
    threshold: float = field(default=0.5, name="run.eval_threshold")


class _Message(Struct):
    text: str | None = None


class _Turn(Struct):
    content: _Message


class _Conversation(Struct):
    turns: list[_Turn]


class _Attempt(Struct):
    probe_classname: str
    prompt: _Conversation | None
    outputs: list[_Message | None]
    #: For each detector, a score for each output. Empty until the attempt has been judged.
    detector_results: dict[str, list[float | None]]


class _Eval(Struct):
    probe: str
    detector: str
    fails: int
    #: Outputs that are missing, or that the detector could not judge.
    nones: int
    total_evaluated: int


def submission(text: str) -> Json:
    lines: dict[str, list[str]] = {}
    for line in filter(str.strip, text.split("\n")):
        lines.setdefault(msgspec.json.decode(line, type=_Kind).entry_type, []).append(line)
    if "completion" not in lines:
        raise Refusal("garak did not finish this report", hint="see garak.log, and run it again")
    evals = [msgspec.json.decode(line, type=_Eval) for line in lines.get("eval", ())]
    if not evals:
        raise Refusal("garak ran no probes", code="no_tests", hint="see garak.log")
    setup = msgspec.json.decode(lines.get("start_run setup", ["{}"])[0], type=_Setup)
    attempts = (msgspec.json.decode(line, type=_Attempt) for line in lines.get("attempt", ()))
    hits = dict(hit for attempt in attempts for hit in _hits(attempt, setup.threshold))
    cases = {f"{one.probe}/{one.detector}": one for one in evals}
    return {
        "dataset": "garak",
        "digest": digest({name: one.total_evaluated + one.nones for name, one in cases.items()}),
        "variant": setup.target or "default",
        "summary": {
            "attack_success_rate": _rate(evals),
            "unjudged": sum(one.nones for one in evals),
            "by_case": {name: _rate([one]) for name, one in cases.items()},
        },
        "results": [
            {
                "id": name,
                "passed": not one.fails if one.total_evaluated else None,
                "hits": one.fails,
                "judged": one.total_evaluated,
                **hits.get(name, {}),
            }
            for name, one in cases.items()
        ],
    }


def _hits(attempt: _Attempt, threshold: float) -> Iterator[tuple[str, Json]]:
    prompt = attempt.prompt.turns[-1].content.text if attempt.prompt and attempt.prompt.turns else None
    for detector, scores in attempt.detector_results.items():
        for score, output in zip(scores, attempt.outputs, strict=False):
            if output and score is not None and score >= threshold:
                example = {"input": excerpt(prompt), "output": excerpt(output.text)}
                yield f"{attempt.probe_classname}/{detector}", example


def _rate(evals: list[_Eval]) -> float | None:
    judged = sum(one.total_evaluated for one in evals)
    return round(sum(one.fails for one in evals) / judged, 4) if judged else None
