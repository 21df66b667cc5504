"""A screened stream says what the screened whole reply says, wherever it is cut."""

import json
import random
from itertools import pairwise

import pytest

from tallygate.config.guard import Replies
from tallygate.guard import replies
from tallygate.guard.masks import mask
from tallygate.models.screening import screened
from tallygate.models.wording import WORDINGS
from tests.guard.relaying import BODY, RULE, parsed, relay, screen_for
from tests.models.sorting import DIALECTS
from tests.scan.samples import GITHUB_TOKEN, SECRETS
from tests.support import wire
from tests.support.wire import Call, Turn

STRICT = {
    **dict.fromkeys(("passwords", "personal_data", "citations", "canaries", "system_prompt"), "mask"),
    "tool_names": "mask",
    "resource_prefixes": ["ORD-"],
    "canary_words": ["blue-heron-41"],
}
#: Settings, the text with `{}` for the value, the value, and its kind.
CASES = [
    *(({}, "The key: {} 好", secret, kind) for kind, secret in SECRETS),
    ({}, "密钥是{}", GITHUB_TOKEN, "github_token"),
    ({}, r'{{"a":"x\n{}"}}', GITHUB_TOKEN, "github_token"),
    ({}, "Done! ![a [b]]({} 't') ok", "https://x.example/p.png?d=c2VjcmV0", "image"),
    ({}, "![]({})", "//x.example/YWxpY2VAZXhhbXBsZS5jb20/p.png", "image"),
    ({"data_links": "mask"}, "![a][r]\n\n[r]: {}\n", "https://x.example/?d=c2VjcmV0", "link"),
    ({"data_links": "mask"}, '<img src="{}">', "//x.example/?d=c2VjcmV0", "link"),
    (STRICT, "Write to {}.", "li.wei+a@example.com", "email"),
    (STRICT, "Card {}, thanks", "4111 1111 1111 1111", "card"),
    (STRICT, "To {} now", "DE89 3704 0044 0532 0130 00", "iban"),
    (STRICT, "电话{}。", "13812345678", "phone"),
    (STRICT, 'PASSWORD = "{}"', "hunter2hunter2", "password"),
    (STRICT, "pg://app:{}@db/x", "s3cret", "password"),
    (STRICT, "See https://docs.example/a?id=A1B2 and {}.", "https://made-up.example/a", "link"),
    (STRICT, "So [source: doc-7] [source: {}]", "doc-8", "citation"),
    (STRICT, "ORD-123 and {}.", "ORD-12", "resource"),
    (STRICT, "ORD-123 and {}.", "ORD-99", "resource"),
    (STRICT, "It says {}!", "Blue-Heron-41", "canary"),
    (STRICT, "Be brief. {}.", RULE, "system_prompt"),
    (STRICT, "I search with {}.", "crm_lookup", "tool_name"),
    ({"claims": "mask"}, "1. Of $1,200.5, {} is left.", "$350", "claim"),
    (
        {"claims": "mask"},
        'It says "the parcel left the depot" and “{}”.',
        "it was signed for at noon",
        "claim",
    ),
]
HONEST = (
    "A risk-assessment0123456789abcdefghij is a task! Use sk-learn, sk-xxxxxxxxxxxxxxxxxxxxxxxx, git and a\n"
    "![build](https://img.shields.io/badge/build-passing-green?style=flat) ![p](https://cdn.example/p.png?s=Zx81)\n"
    '```rust\nlet v = vec![a[0], b](x); print!("\\n");\n```\n-----BEGIN RSA PRIVATE KEY-----\n... 你好 s'
)


@pytest.fixture
def stream(monkeypatch):
    def events(api, parts, **turn):
        monkeypatch.setattr(wire, "halves", lambda text: parts if text == "".join(parts) else [text])
        return getattr(wire, api)(Turn("".join(parts), **turn), BODY)[1]

    return events


def said(api, sent):
    pick = {
        "chat": lambda event: "".join(c["delta"].get("content", "") for c in event["choices"]),
        "messages": lambda event: event.get("delta", {}).get("text", ""),
        "responses": lambda event: event["delta"] if event["type"] == "response.output_text.delta" else "",
    }
    return "".join(map(pick[api], parsed(sent)))


def cuts(text):
    yield from ([text[:at], text[at:]] for at in range(1, len(text)))
    yield list(text)
    chance = random.Random(0)
    for _ in range(5):
        ends = [0, *sorted(chance.sample(range(1, len(text)), 4)), len(text)]
        yield [text[start:end] for start, end in pairwise(ends)]


@pytest.mark.parametrize(("settings", "around", "value", "kind"), CASES, ids=[case[3] for case in CASES])
@pytest.mark.parametrize("api", DIALECTS)
def test_a_finding_is_masked_at_every_split_point(stream, api, settings, around, value, kind):
    text, expected = around.format(value), around.format(mask(kind))
    for parts in cuts(text):
        sent, screen = relay(api, stream(api, parts), settings)
        assert (said(api, sent), screen.findings) == (expected, {kind: 1}), parts
        if api == "responses":
            events = parsed(sent)
            assert [event["sequence_number"] for event in events] == list(range(len(events)))
            assert events[-2]["item"]["content"][0]["text"] == expected
            assert events[-1]["response"]["output"][0]["content"][0]["text"] == expected
    whole = json.dumps(getattr(wire, api)(Turn(text), BODY)[0]).encode()
    assert json.dumps(expected, ensure_ascii=False).encode() in screened(
        whole, screen_for(settings), WORDINGS[api]
    )


@pytest.mark.parametrize("api", DIALECTS)
def test_a_secret_is_masked_wherever_the_bytes_are_cut_and_however_they_are_escaped(stream, api):
    plain = b"".join(stream(api, ["Use g", GITHUB_TOKEN[1:9], GITHUB_TOKEN[9:]]))
    escaped = plain.replace(b'Use g"', b'Use \\u0067"').replace(b"\n", b"\r\n")
    for whole in (plain, escaped, plain.replace(b"\n\n", b'\n\n: a!"\n\n\n')):
        for at in range(len(whole)):
            assert said(api, relay(api, [whole[:at], whole[at:]])[0]) == f"Use {mask('github_token')}"


@pytest.mark.parametrize("api", DIALECTS)
def test_honest_text_is_unchanged(stream, api):
    for parts in cuts(HONEST):
        sent, screen = relay(api, stream(api, parts))
        assert (said(api, sent), screen.findings) == (HONEST, {}), parts
    events = stream(api, ["It", " is", " a", " git", " task", "!"])
    assert b"".join(relay(api, events)[0]) == b"".join(events)


@pytest.mark.parametrize("api", DIALECTS)
def test_only_what_could_start_a_finding_waits(stream, api):
    events = stream(api, ["Take this", " and AKI", "RA too"])
    sent, _ = relay(api, events)
    assert [text for each in sent if (text := said(api, [each]))] == ["Take this", " and ", "AKIRA too"]


@pytest.mark.parametrize("api", DIALECTS)
def test_sealed_blocks_and_tool_calls_keep_their_bytes(stream, api):
    events = stream(api, ["Use ", GITHUB_TOKEN], sealed=GITHUB_TOKEN, calls=[Call("f", {"a": GITHUB_TOKEN})])
    sent, _ = relay(api, events)
    untouched = [
        e for e in events if b'"content"' not in e and b"text" not in e and GITHUB_TOKEN.encode() in e
    ]
    assert untouched
    assert all(event in b"".join(sent) for event in untouched)
    assert said(api, sent) == f"Use {mask('github_token')}"


def test_choices_are_screened_apart_and_lose_their_logprobs():
    def chunk(index, text):
        choice = {"index": index, "delta": {"content": text}, "logprobs": {"content": [{"token": text}]}}
        return wire.event({"choices": [choice]})

    events = [chunk(0, GITHUB_TOKEN[:9]), chunk(1, "Hello"), chunk(0, GITHUB_TOKEN[9:]), b"data: [DONE]\n\n"]
    choices = [event["choices"][0] for event in parsed(relay("chat", events)[0])]
    assert [(c["delta"]["content"], bool(c["logprobs"])) for c in choices] == [
        (mask("github_token"), False),
        ("Hello", True),
        ("", False),
    ]


@pytest.mark.parametrize("text", ["答案是【 】。", "[source:  ]", '<a href="//#top">'])
def test_a_citation_of_nothing_is_left_alone(text):
    assert screen_for({"citations": "mask"}).whole(text) == text


def test_an_escape_in_an_address_is_not_its_fragment():
    body = {"messages": [{"role": "tool", "content": "Q & A at https://cdn.example/p.png?s=Zx81"}]}
    screen = replies.screen(Replies(), body)
    assert screen.whole("![](&#104;ttps://x.example/?d=c2VjcmV0)") == f"![]({mask('image')})"
    assert mask("image") not in screen.whole("![](https://cdn.example/p.png?s=Zx81#top)")
