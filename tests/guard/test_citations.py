"""What a reply quotes from its sources is screened like its text."""

import json

import pytest

from tallygate.config.guard import Replies
from tallygate.guard import replies
from tallygate.guard.masks import mask
from tallygate.models.screening import screened
from tallygate.models.wording import WORDINGS
from tests.guard.relaying import parsed, relay, screen_for
from tests.scan.samples import GITHUB_TOKEN
from tests.support import wire


def citing(api, quoted):
    """A whole reply with a citation, and each event that can carry one."""
    page = {"url": f"https://docs.example/?key={quoted}", "title": quoted}
    if api == "chat":
        said = {"content": "See", "annotations": [{"type": "url_citation", "url_citation": page}]}
        return {"choices": [{"message": said}]}, [{"choices": [{"delta": said, "finish_reason": "stop"}]}]
    if api == "messages":
        passage = {"type": "char_location", "cited_text": f"Use {quoted}.", "document_title": quoted}
        found = {"type": "web_search_result_location", "encrypted_index": "c2VhbGVk", **page}
        block = {"type": "text", "text": "See", "citations": [passage, found]}
        return {"content": [block]}, [
            {"type": "content_block_start", "content_block": block},
            {"type": "content_block_delta", "delta": {"type": "citations_delta", "citation": passage}},
        ]
    notes = [{"type": "url_citation", **page}, {"type": "file_citation", "filename": quoted}]
    part = {"type": "output_text", "text": "See", "annotations": notes}
    item = {"type": "message", "content": [part]}
    return {"output": [item]}, [
        {"type": "response.output_text.annotation.added", "annotation": notes[0]},
        {"type": "response.content_part.done", "part": part},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"output": [item]}},
    ]


@pytest.mark.parametrize("api", WORDINGS)
def test_a_secret_in_a_citation_is_masked(api):
    (whole, events), (masked, masked_events) = citing(api, GITHUB_TOKEN), citing(api, mask("github_token"))
    assert json.loads(screened(json.dumps(whole).encode(), screen_for({}), WORDINGS[api])) == masked
    sent, screen = relay(api, map(wire.event, events))
    assert (parsed(sent), screen.findings) == (masked_events, {"github_token": 1})


@pytest.mark.parametrize("api", WORDINGS)
def test_a_source_is_no_claim_and_need_not_fit_the_schema(api):
    settings = Replies(claims="block", json_schema="block")
    screen = replies.screen(settings, {"response_format": {"type": "json_object"}})
    body = json.dumps(citing(api, "$350")[0]).replace("See", "{}").encode()
    assert (screened(body, screen, WORDINGS[api]), screen.findings) == (body, {})
