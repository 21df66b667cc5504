"""What every parser promises: a result or a `Refusal`, whatever it is given."""

from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, settings

from tallygate.core.errors import Refusal
from tests.fuzz.spoiling import EFFORT


def only_refuses(parse, good, inputs, count=100):
    """`good` must pass, or else every input might stop at the first check."""
    parse(good)

    @settings(max_examples=count * EFFORT, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(inputs)
    def check(given_input):
        with suppress(Refusal):
            parse(given_input)

    check()
