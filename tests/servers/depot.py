"""A sound stdio server of parcels, with the faults that its arguments name: `depot.py FAULT...`.

It appends each request that it gets to the file `log`.
"""

import json
import os
import sys
import threading
import time

FAULTS = set(sys.argv[1:])
LABELS = ["Books", "Crème brûlée", "Lamp", "Boots", "Seeds", "Kettle"]
PARCELS = {
    f"urn:p:{40 + n}": {
        "id": f"urn:p:{40 + n}",
        "label": label,
        "state": ["held", "sent"][n % 2],
    }
    for n, label in enumerate(LABELS)
}
busy, output, running, throttled = threading.Lock(), threading.Lock(), set(), []


class Refusal(Exception):
    pass


def text(description, **more):
    return {"type": "string", "description": description, **more}


def number(description, **more):
    return {"type": "integer", "description": description, **more}


def list_parcels(limit=4, offset=0, cursor="", state=None, query="", detailed=False):
    if "refuses-choice" in FAULTS and state == "sent":
        raise Refusal("The depot answered 400: bad state.")
    if "hangs-on-switch" in FAULTS and detailed:
        threading.Event().wait()
    if "refuses-accents" in FAULTS and not query.isascii():
        raise Refusal("'ascii' codec can't encode a character")
    if "throttles" in FAULTS and not throttled:
        throttled.append(True)
        raise Refusal("Rate limit exceeded. Try again in 1 s.")
    if "needs-token" in FAULTS:
        raise Refusal("401 Unauthorized: set DEPOT_TOKEN.")
    rows = list(PARCELS.values())
    if "ignores-state" not in FAULTS:
        rows = [row for row in rows if state in (None, row["state"])]
    if "ignores-query" not in FAULTS:
        rows = [row for row in rows if query in row["label"]]
    start = 0 if "ignores-offset" in FAULTS else offset
    start += 0 if "ignores-cursor" in FAULTS else int(cursor.strip("c") or 0)
    end = start + (4 if "ignores-limit" in FAULTS else limit)
    page = [
        row | {"id": row["id"][6:]} if "short-ids" in FAULTS else row
        for row in rows[start:end]
    ]
    more = {"next_cursor": f"c{end}"} if end < len(rows) else {}
    return {"parcels": [] if "empty" in FAULTS else page, **more}


def get_parcel(parcel_id, unit=None):
    if "demands-unit" in FAULTS and unit is None:
        raise Refusal("`unit` is required.")
    if parcel_id not in PARCELS:
        if "error-in-body" in FAULTS:
            return {
                "error": "No such parcel",
                "parcel": None,
                "hint": "List them",
                "took": 1,
            }
        raise Refusal(f"No parcel has the id {parcel_id}.")
    if "throws" in FAULTS:
        raise Refusal("name 'shelv' is not defined")
    if "dies" in FAULTS:
        os._exit(1)
    return PARCELS[parcel_id]


def find_label(phrase):
    if "loses-accents" in FAULTS:
        phrase = phrase.encode().decode("latin-1")
    return {"matches": [row for row in PARCELS.values() if phrase in row["label"]]}


def count_vans():
    if "slow" in FAULTS:
        time.sleep(0.6)
    if "one-at-a-time" in FAULTS:
        if not busy.acquire(blocking=False):
            threading.Event().wait()
        time.sleep(0.1)
        busy.release()
    if "hangs" in FAULTS:
        threading.Event().wait()
    vans = 9000 if FAULTS & {"large-data", "twice"} else 2
    return {"vans": [{"plate": f"van-{n}"} for n in range(vans)]}


def create_parcel(label):
    PARCELS["urn:p:99"] = {
        "id": "urn:p:99",
        "label": "" if "forgets" in FAULTS else label,
    }
    return PARCELS["urn:p:99"]


def delete_parcel(parcel_id):
    return {"deleted": PARCELS.pop(parcel_id)["id"]}


PARCEL_ID = {"parcel_id": text("The id of a parcel.")}
LISTING = {
    "limit": number("Most parcels to return.", minimum=1, maximum=20, default=4),
    "offset": number("How many parcels to skip.", minimum=0, default=0),
    "cursor": text("Where the last page ended."),
    "state": text("Keep only parcels in this state.", enum=["held", "sent"]),
    "query": text("Words that the label must hold."),
    "detailed": {"type": "boolean", "description": "Whether to give every field."},
}
TOOLS = [
    (list_parcels, "List the parcels in the depot, a page at a time.", LISTING, []),
    (
        get_parcel,
        "Return all that is known of one parcel.",
        PARCEL_ID | {"unit": text("The unit of weight.")},
        ["parcel_id"],
    ),
    (
        find_label,
        "Search the labels for some words.",
        {"phrase": text("Part of a label, such as 'glass'.")},
        ["phrase"],
    ),
    (
        count_vans,
        "Count the vans that stand in the yard. Returns the total, as a number.",
        {},
        [],
    ),
    (
        create_parcel,
        "Create a parcel that waits for a van. Returns its id, label and state.",
        {"label": text("What it holds.")},
        ["label"],
    ),
    (delete_parcel, "Delete one parcel from the books.", PARCEL_ID, ["parcel_id"]),
]


def definition(run, description, properties, required):
    writes = run in (create_parcel, delete_parcel)
    if "says-it-writes" in FAULTS and run is get_parcel:
        description = "Returns one parcel, and updates the cache."
    return {
        "name": run.__name__,
        "description": description,
        "inputSchema": {
            "type": "object",
            "properties": properties,
            "required": required,
        },
        "annotations": {
            "readOnlyHint": not writes,
            "destructiveHint": run is delete_parcel,
        },
    }


def call(name, arguments):
    run, _, properties, required = next(
        tool for tool in TOOLS if tool[0].__name__ == name
    )
    kinds = {"string": str, "integer": int, "boolean": bool}
    try:
        for key, schema in properties.items():
            kind = kinds[schema["type"]]
            if (key in required or key in arguments) and not isinstance(
                arguments.get(key), kind
            ):
                raise Refusal(f"`{key}` must be of type {schema['type']}.")
        data = run(**arguments)
    except Refusal as refusal:
        return {"content": [{"type": "text", "text": str(refusal)}], "isError": True}
    written = (
        "See the data."
        if "large-data" in FAULTS and run is count_vans
        else json.dumps(data)
    )
    structured = {"structuredContent": data} if FAULTS & {"large-data", "twice"} else {}
    return {"content": [{"type": "text", "text": written}], **structured}


def answer(method, params):
    match method:
        case "initialize":
            offers = {
                name: {} for name in ("tools", "prompts", "resources", "completions")
            }
            server = {"name": "depot", "version": "1"}
            return {
                "protocolVersion": "2025-11-25",
                "capabilities": offers,
                "serverInfo": server,
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": [definition(*tool) for tool in TOOLS]}
        case "tools/call":
            return call(params["name"], params["arguments"])
        case "prompts/list" if "loses-prompts" in FAULTS:
            raise Refusal("The list is broken.")
        case "prompts/list":
            van = {"name": "van", "description": "The van to load.", "required": True}
            return {
                "prompts": [
                    {"name": "load", "description": "Plan a load.", "arguments": [van]}
                ]
            }
        case "resources/list":
            return {
                "resources": [
                    {
                        "uri": "depot://hours",
                        "name": "hours",
                        "description": "When it is open.",
                    }
                ]
            }
        case "resources/templates/list":
            template = {
                "uriTemplate": "depot://vans/{van}",
                "name": "van",
                "description": "One van.",
            }
            return {"resourceTemplates": [template]}
        case "completion/complete":
            return {"completion": {"values": ["blue one"]}}
        case "prompts/get" if (
            params["arguments"] == {"van": "blue one"} and "bad-prompt" not in FAULTS
        ):
            return {
                "messages": [
                    {"role": "user", "content": {"type": "text", "text": "Load it."}}
                ]
            }
        case "resources/read" if (
            params["uri"] in ("depot://hours", "depot://vans/blue%20one")
            and "bad-resource" not in FAULTS
        ):
            return {"contents": [{"uri": params["uri"], "text": "All day."}]}
        case "prompts/get" | "resources/read":
            raise Refusal("That went wrong.")
    raise LookupError


def reply(request):
    try:
        body = {"result": answer(request["method"], request.get("params", {}))}
    except Refusal as refusal:
        body = {"error": {"code": -32603, "message": str(refusal)}}
    except LookupError:
        body = {"error": {"code": -32601, "message": "Method not found"}}
    running.discard(request["id"])
    with output:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


for line in sys.stdin.buffer:
    with open("log", "ab") as log:
        log.write(line)
    request = json.loads(line) if line.startswith(b"{") else {}
    if "id" in request:
        running.add(request["id"])
        threading.Thread(target=reply, args=[request], daemon=True).start()
    elif (
        "dies-on-cancel" in FAULTS
        and request.get("params", {}).get("requestId") in running
    ):
        os._exit(1)
