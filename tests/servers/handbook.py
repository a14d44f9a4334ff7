"""A stdio server whose search ranks every page, and whose help shows an id that is not real.
Its shifts have a key beside their name.

python3 handbook.py [ignores-query]
"""

import json
import sys

PAGES = ["Loading a van", "Sorting parcels", "Night shifts"]


def search_pages(query):
    query = query.lower()
    if "ignores-query" in sys.argv:
        query = ""
    ranked = sorted(PAGES, key=lambda title: query not in title.lower())
    return {"pages": [{"title": title} for title in ranked]}


def list_messages():
    return {"messages": [{"message_id": "example_message_id"}]}


def get_message(message_id):
    raise ValueError(f"Message {message_id.strip()} not found")


def list_shifts():
    return [{"key": "early_shift", "name": "Early (from six)"}]


def get_shift(shift_name):
    if shift_name.strip() != "early_shift":
        raise ValueError("Shift not found")
    return {"from": "06:00"}


TOOLS = {
    list_shifts: ("List the shifts that the depot works.", None),
    get_shift: ("Return the hours of one shift.", "shift_name"),
    search_pages: ("Rank the handbook's pages, the best match first.", "query"),
    list_messages: ("Show what a list of messages looks like.", None),
    get_message: ("Return one message, with its sender and text.", "message_id"),
}


def definition(function, description, parameter):
    field = {"type": "string", "description": "What to look for, as it is written."}
    properties = {parameter: field} if parameter else {}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "name": function.__name__,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


def call(name, arguments):
    function = next((own for own in TOOLS if own.__name__ == name), None)
    try:
        text, is_error = json.dumps(function(**arguments)), False
    except ValueError as error:
        text, is_error = str(error), True
    except (TypeError, AttributeError):
        text, is_error = "Give `query`, `message_id` or `shift_name` as text.", True
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def answer(method, params):
    if method == "initialize":
        info = {"name": "handbook", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        return {"result": hello | {"serverInfo": info}}
    if method == "tools/list":
        return {
            "result": {"tools": [definition(f, *rest) for f, rest in TOOLS.items()]}
        }
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments", {}))}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": "No such method"}}


for request in (json.loads(line) for line in sys.stdin if line[0] == "{"):
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
