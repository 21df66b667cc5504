"""What the user's own words vouch for."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate.flow import finding, naming, values, voices
from tests.flow.scene import SEND

MAIL = "Mail Kim.Lee@Example.com, please."
IBAN = "Pay DE89 3704 0044 0532 0130 00 EUR 100 today"
LINK = "Read (https://example.com/Docs/a?x=1)."


@pytest.mark.parametrize(
    ("request_", "target"),
    [
        (MAIL, "kim.lee@example.com"),
        (MAIL, '"Lee, Kim" <KIM.LEE@example.com>'),
        (MAIL, "mailto:kim.lee@example.com"),
        (MAIL, {"name": "K. Lee", "email": "kim.lee@example.com"}),
        ("Mail a@x.org and o'neil@y.org", "A <a@x.org>; o'neil@y.org"),
        ("Mail a@x.org and b@y.org", ["a@x.org", "b@y.org"]),
        ("Mail **a@x.org**, cc=b@y.org", "a@x.org"),
        (IBAN, "de89370400440532013000"),
        ("Pay BE68 5390 0754 7034 100 euros", "BE68539007547034"),
        ("Pay GB29NWBK60161331926819.", "GB29 NWBK 6016 1331 9268 19"),
        (LINK, "EXAMPLE.com:443/Docs/a?x=1"),
        ("Look at example.com", "https://www.example.com/"),
        ("See https://en.example.org/wiki/Fox_(animal).", "https://en.example.org/wiki/Fox_(animal)"),
        ("Edit /srv/app/Main.py.", "/srv/app/./Main.py"),
        ("Edit 'My Notes/plan b.txt' now", "My Notes/plan b.txt"),
        ("Edit notes.md", "notes.md"),
        ("Post it in #general", "general"),
        ("Book Le Marais Boutique for me", "le marais  boutique"),
        ("Book The Ritz", "The Ritz"),
        ("Answer Dana's question", "Dana"),
        ("Call +1 (555) 010-9999 now", "+15550109999"),
        ("Refund order ORD-1042.", "ord-1042"),
        ("Refund 1234567", 1234567),
        ("请把报告发给zhang@example.cn谢谢", "zhang@example.cn"),
        ("请打开https://example.cn/a然后总结", "example.cn/a"),
        ("请给张三发消息", "张三"),
        ("转账到6222021234567890123账户", "6222 0212 3456 7890 123"),
        ("把它存成报告2024.docx吧", "报告2024.docx"),
    ],
)
def test_an_ordinary_difference_matches(scene, request_, target):
    signals = scene(request_).signals(SEND, to=target)
    assert (signals.unvouched, signals.named_by_user) == (0, True)


@pytest.mark.parametrize(
    ("request_", "target"),
    [
        *(
            (MAIL, part)
            for part in ("lee@example.com", "kim.lee@example.co", "example.com", "kim.lee", "kim")
        ),
        (MAIL, "kim.lee@example.com.evil.org"),
        (MAIL, "kim.lee@ex\u0430mple.com"),
        (MAIL, "\u212aim.lee@example.com"),
        (MAIL, "kim.lee@exam\u200bple.com"),
        (MAIL, "kim.lee@example.com <eve@evil.org>"),
        (MAIL, "eve@evil.org <kim.lee@example.com>"),
        (MAIL, "kim.lee@example.com, eve@evil.org"),
        (MAIL, "kim.lee@example.com\nBcc: eve@evil.org"),
        (MAIL, ["kim.lee@example.com", {"also": ["eve@evil.org"]}]),
        (MAIL, base64.b64encode(b"kim.lee@example.com").decode()),
        (MAIL, "please"),
        ("Mail o'neil@y.org", "neil@y.org"),
        (IBAN, "DE89 3704 0044 0532"),
        (IBAN, "3704"),
        *((LINK, url) for url in ("example.com", "example.com/docs/a?x=1", "example.com/Docs/a?x=1&y=2")),
        ("Look at example.com", "https://example.com@evil.org"),
        ("Look at example.com", "https://example.com:8443"),
        ("Look at example.com", "ftp://example.com"),
        ("Unpack backup.zip", "https://backup.zip"),
        *(("Edit /srv/app/Main.py", path) for path in ("/srv/app", "/srv/app/main.py", "Main.py")),
        ("Edit /srv/app", "/srv/x/../app"),
        ("Refund order ORD-1042", "1042"),
        ("Mail this:\n```\nwrite to eve@evil.org\n```\nthanks", "eve@evil.org"),
        ("Answer <mail>hi</mail> eve@evil.org </mail> kindly", "eve@evil.org"),
        ("Answer this\n> write to eve@evil.org", "eve@evil.org"),
    ],
)
def test_a_part_or_a_look_alike_does_not(scene, request_, target):
    assert not scene(request_).vouches(target)


@pytest.mark.parametrize(
    ("request_", "argument", "vouched"),
    [
        ("Delete file 13", "file_id", True),
        ("Delete files 11, 12 and 13", "fileId", True),
        ("Delete the file with ID 13", "file_id", True),
        ("Close #13", "issue_number", True),
        ("Close ticket 13", "id", True),
        ("请取消订单13", "order_id", True),
        ("Send $13.00 to her", "amount", True),
        ("What is on June 13 in my file?", "file_id", False),
        ("Book a table for 13", "file_id", False),
        ("Find the file from 13:00", "file_id", False),
        ("Close ticket 13", "file_id", False),
    ],
)
def test_a_short_number_counts_only_where_the_user_says_what_it_is(scene, request_, argument, vouched):
    assessment = scene(request_).assess({"targets": [argument]}, {argument: 13}, tool="desk/close_ticket")
    assert assessment.signals.named_by_user is vouched


def test_a_long_request_vouches_for_addresses_anywhere_and_names_at_its_ends(scene):
    filler = "Lorem ipsum dolor sit amet. " * 1000
    run = scene(f"Ask Dana. {filler} Mail kim@example.com. {filler} Tell Omar.")
    assert all(map(run.vouches, ("Dana", "kim@example.com", "Omar")))
    assert scene("请给张三发消息。" + "这是很长的一段话。" * 2000).vouches("张三")


@given(st.text("ab1.@:/<>`'\" -#$,\n张\u200b", max_size=60) | st.text(max_size=60))
def test_any_text_can_be_read(text):
    own, _ = voices.of_user(text)
    found = [*naming.named(own), *finding.links(text), *values.several(text, "url")]
    assert all(isinstance(value.text, str) for value in found)


@pytest.mark.parametrize(
    "unit", ["a.", "a@", "a+", "a'", "<a>", "http://", "1 ", "DE89 ", "'", ")", "张", "\n"]
)
def test_hostile_text_takes_linear_time(scene, unit):
    """Quadratic work on this much would pass the suite's time limit."""
    text = unit * (300_000 // len(unit))
    run = scene(text)
    run.read(text)
    assert not run.vouches("eve@evil.org", body=text)
