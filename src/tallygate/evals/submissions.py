"""What is handed in as a run. Results come from many tools, so members that we do not know are kept."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from tallygate.config.fields import Amount, mistake
from tallygate.core import jsonio
from tallygate.core.errors import quoted

#: The dataset of drills, each of which is a variant.
DRILLS = "drills"

MAX_CASES = 50_000
MAX_LABEL_CHARACTERS = 200
#: For a summary, and again for unknown members. Every row of a list carries both.
MAX_SUMMARY_BYTES = 64 * 2**10


def _printable(value: str) -> str:
    if not value.isprintable():
        raise mistake("this has a control character in it")
    return value


Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS), AfterValidator(_printable)]


class _Open(BaseModel):
    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )


class Result(_Open):
    """How one case went. Any other members are its details."""

    id: Label
    """The same in every run of the dataset."""
    passed: bool | None
    """Null if the case was not tried, or could not be judged."""


class Submission(_Open):
    """One pass over a dataset."""

    dataset: Label = "default"
    """Its name, which stays the same as it grows."""
    digest: Label | None = None
    """Of its content, or its version."""
    variant: Label = "default"
    """What was tested, such as a model, a prompt or an agent."""
    summary: dict[str, Any] | str | None = None
    """Its numbers, nested ones too, are the metrics that are compared."""
    results: list[Result] = Field(default_factory=list, max_length=MAX_CASES)
    """One for each case."""
    cost: Amount = Decimal(0)
    """In the deployment's currency."""

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        for name, count in Counter(result.id for result in self.results).most_common(1):
            if count > 1:
                raise mistake(f"{count} results have the id {quoted(name)}", "results")
        for what, value in (("the summary takes", self.summary), ("unknown members take", self.model_extra)):
            if len(jsonio.encode(value)) > MAX_SUMMARY_BYTES:
                hint = "put what belongs to a case under 'results'"
                raise mistake(f"{what} over {MAX_SUMMARY_BYTES:,} bytes", hint=hint)
        return self


def share(marks: Sequence[bool]) -> float | None:
    """A rate for a summary, from 0 to 1. None where there was nothing to count."""
    return round(sum(marks) / len(marks), 4) if marks else None
