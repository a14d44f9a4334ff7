"""A stdio server whose one file lies deep in a tree, behind a hidden folder."""

import json
import sys


def folder(name, *children):
    return {"name": name, "type": "directory", "children": children}


def tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


def call(name, arguments):
    if name == "get_tree":
        return json.dumps(TREE), False
    with open("asked", "a") as log:
        print(arguments.get("file"), file=log)
    is_there = arguments.get("file") == "docs/old/plan.md"
    return "Sow in May." if is_there else "There is no such file.", not is_there


TREE = [
    folder(".store", *({"name": f"{n}.txt", "type": "file"} for n in range(9))),
    folder("docs", folder("old", {"name": "plan.md", "type": "file"})),
]
TOOLS = [
    tool("get_tree", "Return every folder with the files in it."),
    tool("read_file", "Return the text of one file.", file={"type": "string"}),
]
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tree", "version": "1"},
    },
    "ping": {},
    "tools/list": {"tools": TOOLS},
}
for request in (json.loads(line) for line in sys.stdin if line[0] == "{"):
    if request["method"] == "tools/call":
        text, failed = call(request["params"]["name"], request["params"]["arguments"])
        content = [{"type": "text", "text": text}]
        reply = {"result": {"content": content, "isError": failed}}
    elif request["method"] in RESULTS:
        reply = {"result": RESULTS[request["method"]]}
    else:
        reply = {"error": {"code": -32601, "message": "No such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
