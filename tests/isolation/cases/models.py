from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case

CHAT = {"model": "openai/m", "messages": [{"role": "user", "content": "Hi"}]}
MESSAGES = CHAT | {"model": "anthropic/m", "max_tokens": 10}
INPUT = {"model": "openai/m", "input": "Hi"}
BODIES = {
    "/v1/chat/completions": CHAT,
    "/v1/messages": MESSAGES,
    "/v1/messages/count_tokens": MESSAGES,
    "/v1/embeddings": INPUT,
    "/v1/responses": INPUT,
    "/v1/responses/input_tokens": INPUT,
    "/chat/completions": CHAT,
    "/embeddings": INPUT,
    "/responses": INPUT,
}
IN_RUN = {"x-tallygate-run": ID}


def a_response(owner):
    return owner.ok("POST", "/v1/responses", INPUT | {"store": True})["id"]


def an_item(owner):
    return owner.ok("POST", "/v1/responses", INPUT | {"store": True})["output"][0]["id"]


CASES = [
    *(Case(f"POST {path}", "gateway", a_run, {"json": b, "headers": IN_RUN}) for path, b in BODIES.items()),
    *(
        Case(f"POST {path}", "gateway", make, {"json": INPUT | reference})
        for path in ("/v1/responses", "/v1/responses/input_tokens")
        for make, reference in [
            (a_response, {"previous_response_id": ID}),
            (an_item, {"input": [{"type": "item_reference", "id": ID}]}),
        ]
    ),
    Case("GET /v1/responses/{response_id}", "gateway", a_response),
    Case("DELETE /v1/responses/{response_id}", "gateway", a_response),
    Case("GET /v1/responses/{response_id}/input_items", "gateway", a_response),
    Case("POST /v1/responses/{response_id}/cancel", "gateway", a_response),
    Case("GET /v1/models", "gateway"),
    Case("GET /models", "gateway"),
    Case("GET /v1/models/{model:path}", "gateway", a_run, {"headers": IN_RUN}, "/v1/models/openai/m"),
]
