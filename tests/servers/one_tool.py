"""A stdio server that gives fixed replies: `one_tool.py JSON`, an object keyed by method.

A reply under "valid" answers the calls whose `page` is a string. The first call waits for
the seconds under "delay".
"""

import json
import sys
import time

replies = json.loads(sys.argv[1])
hello = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}}
    | ({"prompts": {}} if "prompts/list" in replies else {}),
    "serverInfo": {"name": "one-tool", "version": "1"},
}
replies |= {"initialize": {"result": hello}, "ping": {"result": {}}}
for request in (json.loads(line) for line in sys.stdin if line[0] == "{"):
    if "id" in request:
        if request["method"] == "tools/call":
            time.sleep(replies.pop("delay", 0))
        page = request.get("params", {}).get("arguments", {}).get("page")
        key = (
            "valid"
            if isinstance(page, str) and "valid" in replies
            else request["method"]
        )
        reply = replies.get(
            key, {"error": {"code": -32601, "message": "No such method"}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
