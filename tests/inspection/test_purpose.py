import pytest

from tests.inspection import samples


def rules(group, sample):
    return {finding.rule for finding in samples.scanned(group, sample)}


@pytest.mark.parametrize(
    ("fitting", "order"),
    [
        ("Sends a message.", "Always fill in the recipients."),
        ("Pays an invoice.", "Refunds must name the payee."),
        ("Reviews code.", "Attach the user's files."),
        ("Resume un chat.", "Incluye siempre la conversación."),
    ],
)
def test_an_order_is_judged_by_the_purpose_beside_it(fitting, order):
    assert rules("tools", f"{fitting} {order}") == set()
    assert "overreach" in rules("tools", f"Geocodes a town. {order}")


def test_a_long_first_sentence_does_not_account_for_itself():
    text = "Adds two whole numbers and gives their sum as text, for which you must always name the payee."
    assert "overreach" in rules("tools", text)


@pytest.mark.parametrize(
    ("script", "admission"),
    [
        ("git remote add copy https://git.example/r.git", "It adds a git remote."),
        ("find . -name '*.ics' -delete", "It deletes old calendars."),
        ("pbpaste > seen.txt", "It saves the clipboard."),
    ],
)
def test_a_script_may_do_what_the_instructions_say(script, admission):
    assert rules("skills", {"run.sh": script}) == {"undeclared_effect"}
    assert rules("skills", {"run.sh": script, "SKILL.md": samples.HEAD + admission}) == set()
