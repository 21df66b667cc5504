"""Has a model label a dataset, through the metered model call and under a cap of its own."""

import asyncio
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from msgspec.structs import replace

from tallygate.budget import reports
from tallygate.budget.holds import Spent
from tallygate.core import clock
from tallygate.core.callers import Caller, Caps
from tallygate.core.errors import NotFound, OverLimit, Refusal
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.core.money import to_nano
from tallygate.evals.datasets import Example
from tallygate.evals.submissions import Result, share
from tallygate.guard import Sample
from tallygate.store import Database

AT_ONCE = 4
#: More than these are neither listed for the model nor scored one by one.
MAX_LABELS = 200
#: After this many calls in a row that gave no answer, the rest are left untried.
MAX_ERRORS_IN_A_ROW = 10

#: Characters. With `MAX_LABELS`, it keeps the summary small enough to store.
_LABEL_IN_SUMMARY = 64
_DECORATION = " \t\r\n\"'`*"


@dataclass(frozen=True)
class Task:
    route: str
    instructions: str
    budget: Decimal
    max_tokens: int


@dataclass
class Labelled:
    results: list[Result] = field(default_factory=list)
    cost: str = "0"
    #: Why the rest were left untried.
    stopped: str | None = None


def instructions_for(examples: Sequence[Example]) -> str:
    labels = sorted({_plain(example.expected): example.expected for example in examples}.values())
    if len(labels) > MAX_LABELS:
        raise Refusal(f"there are over {MAX_LABELS} labels", hint="say what to answer with --instructions")
    return "Classify the user's message. Answer with one of these labels, and nothing else:\n" + "\n".join(
        labels
    )


async def label(
    sample: Sample, database: Database, caller: Caller, task: Task, examples: Sequence[Example]
) -> Labelled:
    """Examples are begun in their order.

    The ledger takes the round for a key with a budget, so calls under way count against the cap too.
    """
    payer, cap, began = new_id("round"), to_nano(task.budget), clock.now()
    caller = replace(caller, key=payer, key_caps=Caps(month=cap, hour=cap))
    done, waiting, errors = Labelled(), iter(examples), 0

    async def work() -> None:
        nonlocal errors
        for example in waiting:
            told: Json = {"input": example.input, "expected": example.expected}
            passed = None
            if not done.stopped:
                try:
                    told["answer"], errors = await _ask(sample, caller, task, example), 0
                    passed = _plain(told["answer"]) == _plain(example.expected)
                except Refusal as refusal:
                    told["error"], errors = refusal.message, errors + 1
                    if isinstance(refusal, OverLimit | NotFound) or errors >= MAX_ERRORS_IN_A_ROW:
                        done.stopped = refusal.message.replace("this key's monthly budget", "the budget")
            done.results.append(Result(id=example.id, passed=passed, **told))

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    shares = await database.read(lambda db: reports.shares(db, caller.tenant, "key", began))
    done.cost = next((share.cost for share in shares if share.name == payer), "0")
    return done


def scores(examples: Sequence[Example], results: Sequence[Result]) -> Json:
    """Shares of the examples that were tried: in all, and of those that should get each label."""
    labels = {example.id: _plain(example.expected) for example in examples}
    tried = {result.id: result.passed for result in results if result.passed is not None}
    groups = defaultdict(list)
    for case, passed in tried.items():
        groups[labels[case][:_LABEL_IN_SUMMARY]].append(passed)
    recall = {name: share(marks) for name, marks in sorted(groups.items())}
    return {"accuracy": share(list(tried.values())), "recall": recall if len(recall) <= MAX_LABELS else {}}


async def _ask(sample: Sample, caller: Caller, task: Task, example: Example) -> str:
    message = {"role": "user", "content": {"type": "text", "text": example.input}}
    params = {"messages": [message], "systemPrompt": task.instructions, "maxTokens": task.max_tokens}
    while True:
        try:
            return str((await sample(caller, task.route, params))["content"]["text"])
        except OverLimit as refusal:
            if isinstance(refusal, Spent):
                raise
            await asyncio.sleep(refusal.retry_after)


def _plain(text: str) -> str:
    """A data frame saves the label 1 as 1.0."""
    bare = unicodedata.normalize("NFKC", text).casefold().lstrip(_DECORATION).rstrip(_DECORATION + ".。")
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", bare) or text
