"""The tools, prompts and resources that the official conformance suite asks for by name."""

import asyncio

from tests.support.mcp_server import Server, defined, text

IMAGE = {"type": "image", "data": "aW1hZ2U=", "mimeType": "image/png"}
SAMPLE = (
    "sampling/createMessage",
    {"messages": [{"role": "user", "content": text("Hi")["content"][0]}], "maxTokens": 50},
)
ROOTS = ("roots/list", {})
TOOLS, PROMPTS = [], []


def form(**properties):
    schema = {"type": "object", "properties": properties or {"name": {"type": "string"}}}
    return "elicitation/create", {"message": "Please fill this in", "requestedSchema": schema}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


def add(group, name, handler):
    handler.__name__ = f"test_{name}"
    group.append(handler)


def returning(name, *content, **members):
    async def tool(call):
        return {"content": list(content), **members}

    add(TOOLS, name, tool)


def asking(name, *rounds):
    async def tool(call):
        answers = [await call.ask(**questions) for questions in rounds]
        return text(f"state-ok: {answers}")

    add(TOOLS, name, tool)


def reporting(name, report):
    async def tool(call):
        for step in (0, 50, 100):
            report(call, step)
            await asyncio.sleep(0.02)
        return text("done")

    add(TOOLS, name, tool)


def changing(kind, name):
    """Takes a reviewed item away and brings it back, since a new one would never reach a client."""

    async def tool(call):
        listed = getattr(call.server, f"{kind}s")
        listed[name]["description"] = name if listed[name]["description"] != name else "changed"
        call.server.announce(f"{kind}s/list_changed")
        return text("done")

    add(TOOLS, f"trigger_{kind}_change", tool)


def prompting(name, content, *arguments, **questions):
    @defined(arguments=[{"name": argument, "required": True} for argument in arguments])
    async def prompt(call):
        if questions:
            await call.ask(**questions)
        return {"messages": [{"role": "user", "content": content(call.arguments)}]}

    add(PROMPTS, name, prompt)


async def _within_capabilities(call):
    questions = {"elicitation": form(), "sampling": SAMPLE}
    return text(await call.ask(**{name: q for name, q in questions.items() if name in call.capabilities}))


@defined(
    inputSchema={"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
)
async def _mirrored(call):
    return text(call.arguments)


def _words(arguments):
    return {"type": "text", "text": f"Prompt with {arguments}"}


_OPTIONS = ["option1", "option2", "option3"]
_TITLED = [{"const": f"value{n}", "title": f"Option {n}"} for n in (1, 2, 3)]
_DEFAULTS = form(
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
_ENUMS = form(
    untitledSingle={"type": "string", "enum": _OPTIONS},
    titledSingle={"type": "string", "oneOf": _TITLED},
    legacyEnum={"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
    untitledMulti={"type": "array", "items": {"type": "string", "enum": _OPTIONS}},
    titledMulti={"type": "array", "items": {"anyOf": _TITLED}},
)

returning("simple_text", _words("nothing"))
returning("spare", _words("nothing"))
returning("image_content", IMAGE)
returning("audio_content", {"type": "audio", "data": "YXVkaW8=", "mimeType": "audio/wav"})
returning("embedded_resource", embedded("test://embedded-resource"))
returning("multiple_content_types", _words("more"), IMAGE, embedded("test://mixed-content-resource"))
returning("error_handling", _words("an error"), isError=True)
reporting("tool_with_progress", lambda call, step: call.progress(step, 100))
reporting("tool_with_logging", lambda call, step: call.log(f"step {step}"))
reporting("logging_tool", lambda call, step: call.log(f"step {step}"))
asking("sampling", {"reply": SAMPLE})
asking("missing_capability", {"reply": SAMPLE})
asking("elicitation", {"user": form(username={"type": "string"}, email={"type": "string"})})
asking("streaming_elicitation", {"user": form()})
asking("elicitation_sep1034_defaults", {"user": _DEFAULTS})
asking("elicitation_sep1330_enums", {"user": _ENUMS})
asking("input_required_result_elicitation", {"user_name": form()})
asking("input_required_result_sampling", {"capital_question": SAMPLE})
asking("input_required_result_list_roots", {"client_roots": ROOTS})
asking("input_required_result_request_state", {"confirm": form(ok={"type": "boolean"})})
asking("input_required_result_tampered_state", {"confirm": form(ok={"type": "boolean"})})
asking(
    "input_required_result_multiple_inputs", {"user_name": form(), "greeting": SAMPLE, "client_roots": ROOTS}
)
asking("input_required_result_multi_round", {"step1": form()}, {"step2": form(color={"type": "string"})})
add(TOOLS, "input_required_result_capabilities", _within_capabilities)
add(TOOLS, "mirrored_argument", _mirrored)
changing("tool", "test_spare")
changing("prompt", "test_spare_prompt")
prompting("simple_prompt", _words)
prompting("spare_prompt", _words)
prompting("prompt_with_arguments", _words, "arg1", "arg2")
prompting(
    "prompt_with_embedded_resource", lambda arguments: embedded(arguments["resourceUri"]), "resourceUri"
)
prompting("prompt_with_image", lambda _: IMAGE)
prompting("input_required_result_prompt", _words, user_context=form(context={"type": "string"}))


def fixture(stateless):
    resources = {
        "test://static-text": {"mimeType": "text/plain", "text": "Static text."},
        "test://static-binary": {"mimeType": "image/png", "blob": IMAGE["data"]},
        "test://watched-resource": {"mimeType": "text/plain", "text": "Watched."},
    }
    templates = ["test://template/{id}/data"]
    return Server(*TOOLS, stateless=stateless, prompts=PROMPTS, resources=resources, templates=templates)
