"""Good requests and replies that use most of each protocol."""

_SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
_PICTURE = "iVBORw0KGgo="
_CALL = {"name": "read", "arguments": '{"path": "a"}'}

CHAT = {
    "model": "openai/m",
    "messages": [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "Mail ann@example.com"},
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{_PICTURE}"}},
            ],
        },
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c1", "type": "function", "function": _CALL}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "done"},
    ],
    "tools": [
        {"type": "function", "function": {"name": "read", "description": "Reads.", "parameters": _SCHEMA}}
    ],
    "tool_choice": {"type": "function", "function": {"name": "read"}},
    "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": _SCHEMA}},
    "max_completion_tokens": 100,
    "n": 1,
    "stop": ["END"],
    "temperature": 0.5,
    "user": "ann",
    "stream": True,
    "stream_options": {"include_usage": True},
}
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "read", "input": {"path": "a"}}
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
MESSAGES = {
    "model": "anthropic/m",
    "max_tokens": 100,
    "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
    "messages": [
        {
            "role": "user",
            "content": [
                {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": _PICTURE}}
            ],
        },
        {"role": "assistant", "content": [THINKING, TOOL_USE]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "done"}]}
            ],
        },
    ],
    "tools": [{"name": "read", "input_schema": _SCHEMA}],
    "thinking": {"type": "enabled", "budget_tokens": 50},
    "metadata": {"user_id": "ann"},
    "service_tier": "auto",
    "stream": True,
}
RESPONSES = {
    "model": "openai/m",
    "instructions": "Be brief.",
    "input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
        {"type": "function_call", "call_id": "c1", **_CALL},
        {"type": "function_call_output", "call_id": "c1", "output": "done"},
    ],
    "tools": [{"type": "function", "name": "read", "parameters": _SCHEMA}],
    "previous_response_id": None,
    "conversation": None,
    "max_output_tokens": 100,
    "include": [],
    "store": True,
    "stream": True,
}
#: By method: the `params` of an MCP request.
MCP = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"elicitation": {"form": {}}, "roots": {}},
        "clientInfo": {"name": "client", "version": "1"},
    },
    "tools/call": {"name": "read", "arguments": {"path": "a"}, "requestState": None, "inputResponses": None},
    "prompts/get": {"name": "greet", "arguments": {"who": "ann"}},
    "resources/read": {"uri": "file:///a"},
    "resources/subscribe": {"uri": "file:///a"},
    "resources/list": {"cursor": None},
    "completion/complete": {
        "ref": {"type": "ref/prompt", "name": "greet"},
        "argument": {"name": "who", "value": "a"},
    },
    "logging/setLevel": {"level": "info"},
    "notifications/cancelled": {"requestId": 1},
}
BUILT_IN_CALLS = {
    "memory__remember": {"text": "Likes tea", "topic": "drinks", "purpose": "task", "days": 1},
    "memory__recall": {"query": "tea", "limit": 1},
    "memory__forget": {"id": "a"},
}
_PUSH = {
    "url": "http://127.0.0.1:9/hook",
    "token": "t",
    "authentication": {"scheme": "Bearer", "credentials": "c"},
}


def a2a(task):
    """By method: the `params` of an A2A request."""
    parts = [{"text": "Hi"}, {"data": {"a": 1}}, {"raw": _PICTURE, "mediaType": "image/png", "filename": "a"}]
    message = {
        "messageId": "m",
        "role": "ROLE_USER",
        "parts": parts,
        "referenceTaskIds": [task],
        "metadata": {},
    }
    configuration = {"historyLength": 1, "returnImmediately": False, "taskPushNotificationConfig": _PUSH}
    return {
        "SendMessage": {
            "message": message | {"contextId": None, "taskId": None},
            "configuration": configuration,
        },
        "SendStreamingMessage": {"message": message},
        "GetTask": {"id": task, "historyLength": 1},
        "ListTasks": dict.fromkeys(("contextId", "status", "pageSize", "pageToken", "statusTimestampAfter")),
        "CancelTask": {"id": task},
        "CreateTaskPushNotificationConfig": {"taskId": task, "id": "p", **_PUSH},
        "GetTaskPushNotificationConfig": {"taskId": task, "id": "p"},
        "ListTaskPushNotificationConfigs": {"taskId": task},
        "DeleteTaskPushNotificationConfig": {"taskId": task, "id": "p"},
    }
