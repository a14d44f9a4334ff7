"""A stdio server that comes up to one of mcpcheck's limits, or goes past it.

python3 excess.py LIMIT under|over

In place of a limit, `patterns` and `results` give the probes much to keep in memory.
"""

import json
import sys

MIB = 1 << 20


def tool(number, **fields):
    return {
        "name": f"find_{number}",
        "description": f"Look up the parcels of depot {number}, newest first.",
        "inputSchema": {"type": "object", "properties": {}},
        **fields,
    }


def prose(number, size):
    line = f"Depot {number} keeps each parcel for a week. "
    return line * (size // len(line))


def nested(depth):
    return {"type": "array", "items": nested(depth - 1)} if depth else {"type": "null"}


def page(limit, is_over, number):
    """The tools on a page, and whether another follows."""
    if limit == "message":
        return [tool(0, description=prose(0, (33 if is_over else 31) * MIB))], False
    if limit == "listing":
        tools = [tool(number, description=prose(number, 8 * MIB))]
        return tools, is_over or number < 14
    if limit == "entries":
        tools = [tool(number * 5000 + n) for n in range(5000)]
        return tools, is_over or number < 3
    if limit == "pages":
        return [tool(number)], is_over or number < 999
    read_only = {"annotations": {"readOnlyHint": True}}
    if limit == "results":
        return [tool(n, **read_only) for n in range(30)], False
    if limit == "patterns":
        fields = {
            f"name_{n}": {
                "type": "string",
                "pattern": rf"^[\p{{L}}\p{{N}}]{{1,{n + 1}}}$",
            }
            for n in range(1000)
        }
        inputs = {"type": "object", "properties": fields, "required": list(fields)}
        return [tool(0, inputSchema=inputs, **read_only)], False
    if limit == "values":
        schema = {"enum": list(range(2_100_000 if is_over else 1_900_000))}
    elif limit == "depth":
        schema = nested(500 if is_over else 115)
    else:
        sys.exit(__doc__)
    inputs = {"type": "object", "properties": {"depot": schema}}
    return [tool(0, inputSchema=inputs), tool(1)], False


def answer(request):
    if request["method"] == "initialize":
        result = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "excess", "version": "1"},
        }
        return {"result": result}
    if request["method"] == "tools/list":
        number = int(request.get("params", {}).get("cursor", 0))
        tools, has_more = page(sys.argv[1], sys.argv[2] == "over", number)
        cursor = {"nextCursor": str(number + 1)} if has_more else {}
        return {"result": {"tools": tools, **cursor}}
    if request["method"] == "tools/call":
        text = prose(request["id"], 9 * MIB if sys.argv[1] == "results" else 100)
        return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in (json.loads(line) for line in sys.stdin if line[0] == "{"):
    if "id" in request:
        reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request)}
        print(json.dumps(reply), flush=True)
