"""A server of revision 2025-03-26 that sends each answer in a list, behind a notice."""

import json
import sys

RESULTS = {
    "initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "one", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "1"}]},
}
NOTICE = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "a"}}


def answer(asked):
    result = RESULTS.get(asked["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601}}
    return json.dumps([NOTICE, {"jsonrpc": "2.0", "id": asked["id"], **outcome}])


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(answer(message), flush=True)
