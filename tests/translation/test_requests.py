import copy
import re
from base64 import b64encode

import pytest

from tallygate.core.errors import Refusal
from tallygate.translation import to_messages, wants_usage
from tests.translation.sdk_types import check

HI = {"role": "user", "content": "Hi"}
LOOK = {"type": "function", "function": {"name": "look"}}
OBJECT = {"type": "object", "properties": {}}


def carried(*messages, **fields):
    body = {"model": "claude", "messages": list(messages or [HI]), **fields}
    before = copy.deepcopy(body)
    made = to_messages(body)
    assert body == before
    check({"max_tokens": 1, **made})
    return made


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(*parts):
    return {"role": "user", "content": list(parts)}


def image(url, **more):
    return {"type": "image_url", "image_url": {"url": url, **more}}


def file(**given):
    return {"type": "file", "file": given}


def calling(*arguments, **more):
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": "look", "arguments": given}}
        for n, given in enumerate(arguments)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls, **more}


EVERYTHING = {
    "model": "claude",
    "messages": [
        {"role": "system", "content": [text("Be brief.", prompt_cache_breakpoint={"mode": "explicit"})]},
        user(image("data:image/png;base64,AAAA"), file(file_data="data:text/csv;base64,AAAA", filename="a")),
        calling("{}", name="clerk", refusal="No"),
        {"role": "tool", "tool_call_id": "c0", "content": [text("seen")]},
    ],
    "tools": [{"type": "function", "function": {"name": "look", "parameters": OBJECT, "strict": True}}],
    "tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [LOOK]}},
    "response_format": {"type": "json_schema", "json_schema": {"description": "d", "schema": OBJECT}},
    "stream_options": {"include_usage": True},
    "stop": ["x"],
    "max_tokens": 5,
    "temperature": 0,
    "reasoning_effort": "low",
    "n": 1,
    "user": "ann",
    "prompt_cache_key": "k",
    "parallel_tool_calls": False,
}


def test_the_check_itself_refuses_what_the_sdk_would_not_send():
    good = {"model": "claude", "max_tokens": 1, "messages": [HI]}
    for bad in ({"stop": ["x"]}, {"messages": [user(image("https://a.test/b"))]}, {"tools": [LOOK]}):
        with pytest.raises(AssertionError):
            check(good | bad)
    with pytest.raises(AssertionError):
        check(good | {"temperature": 0}, "2026-10-21")


def test_what_frameworks_send_and_means_nothing_passes():
    idle = {"n": 1, "logprobs": False, "frequency_penalty": 0.0, "presence_penalty": 0, "seed": None}
    idle |= {"temperature": 1, "top_p": 1.0, "store": False, "logit_bias": {}, "metadata": {}, "stop": []}
    idle |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "stream": False, "user": ""}
    idle |= {"response_format": {"type": "text"}, "modalities": ["text"], "service_tier": "auto"}
    assert carried(**idle) == {"model": "claude", "messages": [HI]}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"max_completion_tokens": 7, "max_tokens": 9}, {"max_tokens": 7}),
        ({"stop": "END"}, {"stop_sequences": ["END"]}),
        ({"temperature": 0, "top_p": 0.5}, {"temperature": 0, "top_p": 0.5}),
        ({"user": "ann"}, {"metadata": {"user_id": "ann"}}),
        ({"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        ({"reasoning_effort": "max"}, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "max"}}),
        ({"thinking": {"type": "between_tools"}}, {"thinking": {"type": "between_tools"}}),
        ({"prompt_cache_key": "k"}, {"messages": [user(text("Hi", cache_control={"type": "ephemeral"}))]}),
    ],
)
def test_settings(given, expected):
    assert carried(**given) == {"model": "claude", "messages": [HI], **expected}


@pytest.mark.parametrize(
    ("choice", "parallel", "expected"),
    [
        (None, False, {"type": "auto", "disable_parallel_tool_use": True}),
        ("required", True, {"type": "any"}),
        ("none", False, {"type": "none"}),
        (LOOK, None, {"type": "tool", "name": "look"}),
    ],
)
def test_tool_choice(choice, parallel, expected):
    made = carried(tools=[LOOK], tool_choice=choice, parallel_tool_calls=parallel)
    assert (made["tools"], made["tool_choice"]) == ([{"name": "look", "input_schema": OBJECT}], expected)


def test_tools_that_are_not_allowed_are_not_shown():
    other = {"type": "function", "function": {"name": "pay"}}
    made = carried(**EVERYTHING | {"messages": [HI], "tools": [*EVERYTHING["tools"], other]})
    assert made["tools"] == [{"name": "look", "input_schema": OBJECT, "strict": True}]


def test_a_conversation_with_parallel_calls():
    made = carried(
        {"role": "system", "content": "Be brief."},
        HI | {"name": "ann"},
        {"role": "assistant", "content": ""},
        calling('{"at": 12345678901234567890}', "", annotations=[], audio=None, function_call=None),
        {"role": "tool", "tool_call_id": "c0", "content": "one", "name": "look"},
        {"role": "developer", "content": [text("In French."), text(" ")]},
        {"role": "tool", "tool_call_id": "c1", "content": [text("two")]},
        HI,
    )
    assert made["system"] == [text("Be brief."), text("In French.")]
    named, calls, results, last = made["messages"]
    assert (named, last) == (user(text("ann:"), text("Hi")), HI)
    assert [block["input"] for block in calls["content"]] == [{"at": 12345678901234567890}, {}]
    assert [block["content"] for block in results["content"]] == ["one", [text("two")]]


def test_images_and_files():
    notes = f"data:text/markdown;charset=utf-8;base64,{b64encode('世界'.encode()).decode()}"
    parts = image("https://a.test/b.png", detail="auto"), image("data:image/jpg;base64,AAAA")
    parts += file(file_data="data:application/pdf;base64,JVBERi0x", filename="a.pdf"), file(file_data=notes)
    blocks = carried(user(*parts))["messages"][0]["content"]
    assert blocks[2]["title"] == "a.pdf"
    assert [block["source"] for block in blocks] == [
        {"type": "url", "url": "https://a.test/b.png"},
        {"type": "base64", "media_type": "image/jpeg", "data": "AAAA"},
        {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"},
        {"type": "text", "media_type": "text/plain", "data": "世界"},
    ]


def test_an_output_schema_keeps_its_meaning_and_has_its_objects_closed():
    def schema(**closed):
        row = {"type": "object", "properties": {"properties": {"const": {"properties": 1}}}, **closed}
        return {"type": "object", "properties": {"rows": {"type": "array", "items": row}}, **closed}

    wanted = {"type": "json_schema", "json_schema": {"name": "a", "description": "Rows", "schema": schema()}}
    expected = schema(additionalProperties=False) | {"description": "Rows"}
    assert carried(response_format=wanted)["output_config"]["format"]["schema"] == expected


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"n": 2, "seed": 0, "logprobs": True}, "'n', 'seed', 'logprobs'"),
        ({"Temperature": 0}, "'Temperature'"),
        ({"temperature": 1.5}, "'temperature'"),
        ({"web_search_options": {}}, "'web_search_options'"),
        ({"user": "a", "safety_identifier": "b"}, "'user'"),
        ({"max_completion_tokens": 0}, "'max_completion_tokens'"),
        ({"response_format": {"type": "json_object"}}, "'response_format.type'"),
        ({"tools": [{"type": "custom", "custom": {"name": "a"}}]}, "'tools[0].type', 'tools[0].custom'"),
        ({"tool_choice": "required"}, "'tool_choice'"),
        ({"messages": [{"role": "system", "content": "Hi"}]}, "'messages'"),
        ({"messages": [HI, {"role": "function", "content": "1"}]}, "'messages[1].role'"),
        ({"messages": [HI, {"role": "user", "content": " "}]}, "'messages[1].content'"),
        ({"messages": [HI, calling("[1]")]}, "'messages[1].tool_calls[0].function.arguments'"),
        ({"messages": [HI, calling("{}", audio={"id": "a"})]}, "'messages[1].audio'"),
        ({"messages": [user({"type": "input_audio", "input_audio": {}})]}, "'messages[0].content[0].type'"),
        ({"messages": [user(file(file_id="file-1"))]}, "'messages[0].content[0].file.file_id'"),
        ({"messages": [user(image("data:image/bmp;base64,AA"))]}, "'messages[0].content[0].image_url.url'"),
        ({"messages": [user(image("https://a.test", detail="low"))]}, "image_url.detail'"),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(fields, named):
    with pytest.raises(Refusal, match=re.escape(named)):
        to_messages({"model": "claude", "messages": [HI], **fields})


def test_every_field_of_openais_sdk_has_an_effect_or_is_refused():
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    plain = {"model": "claude", "messages": [HI], "tools": [LOOK]}
    for name in CompletionCreateParamsStreaming.__annotations__:
        try:
            outcome = to_messages(plain | {name: "odd"}), wants_usage(plain | {name: "odd"})
        except Refusal as refusal:
            outcome = str(refusal)
        assert name in outcome or (type(outcome) is tuple and outcome != (to_messages(plain), False))


def spoiled(value):
    """`value` with each of its parts in turn replaced by something of another type."""
    yield from (None, True, -1.5, "", "odd", [], [[]], [None], {}, {"odd": {}})
    if type(value) is dict:
        yield from (value | {name: other} for name in value for other in spoiled(value[name]))
    elif type(value) is list:
        yield from ([*value[:n], other, *value[n + 1 :]] for n, v in enumerate(value) for other in spoiled(v))


def test_a_value_of_any_type_anywhere_is_carried_or_refused():
    outcomes = set()
    for body in (body for body in spoiled(EVERYTHING) if type(body) is dict):
        try:
            wants_usage(body)
            outcomes.add(bool(to_messages(body)["messages"]))
        except Refusal as refusal:
            outcomes.add(refusal.status)
    assert outcomes == {True, 400}


def test_a_conversation_that_gemini_signed_can_go_on_with_claude():
    signed = {"extra_content": {"google": {"thought_signature": "c2VhbGVk"}}}
    turn = calling("{}", **signed)
    turn["tool_calls"][0] |= signed
    assert carried(HI, turn) == carried(HI, calling("{}"))
