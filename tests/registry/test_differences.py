import random

import pytest

from tallygate.registry import matching
from tallygate.registry.differences import marked_lines


@pytest.mark.parametrize("steps", [0, 1, matching.MAX_STEPS_PER_LINE])
def test_a_diff_holds_both_texts_however_few_steps_it_gets(monkeypatch, steps):
    monkeypatch.setattr(matching, "MAX_STEPS_PER_LINE", steps)
    chance = random.Random(1)
    for _ in range(200):
        before, after = (chance.choices("abcd", k=chance.randrange(30)) for _ in range(2))
        lines = marked_lines(before, after)
        assert [line[1:] for line in lines if line[0] != "+"] == before
        assert [line[1:] for line in lines if line[0] != "-"] == after


def test_one_change_in_a_text_too_repetitive_to_search_is_shown_alone():
    half = [str(number) for number in range(101)] * 200
    assert marked_lines([*half, "a", *half], [*half, "b", *half], context=1) == [" 100", "-a", "+b", " 0"]
