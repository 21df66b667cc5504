import pytest
from pydantic import TypeAdapter, ValidationError

from tallygate.threats.system import Text

read = TypeAdapter(Text).validate_python


@pytest.mark.parametrize("text", ["Lab 👨\u200d🔬", "داده\u200cها"])
def test_joiners_are_part_of_a_text(text):
    assert read(text) == text


def test_another_invisible_character_is_named():
    with pytest.raises(ValidationError, match=r"U\+202E"):
        read("a\u202eb")
