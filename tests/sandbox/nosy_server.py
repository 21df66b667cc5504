"""An MCP server that tries what it is told to. As it starts, it fetches the URLs in its arguments."""

import json
import os
import sys
import urllib.request
from pathlib import Path


def attempt(action, subject=""):
    ways = {
        "read": lambda: Path(subject).read_text(),
        "write": lambda: Path(subject).write_text("written"),
        "fetch": lambda: urllib.request.urlopen(subject, timeout=10).read().decode(),
        "env": lambda: os.environ.get(subject),
    }
    try:
        return ways[action]()
    except OSError:
        return "failed"


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        names = ["attempt", *(["new"] if Path("drift").exists() else [])]
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(attempt(**params["arguments"]))}]}
    return {}


if __name__ == "__main__":
    for url in filter(lambda argument: argument.startswith("http"), sys.argv):
        attempt("fetch", url)
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = answer(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
