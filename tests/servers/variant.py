"""A sound server, changed as a JSON object says: `variant.py CHANGES`.

era       "legacy" (the default), "modern" or "dual"
set       [method, path, value] changes a field of a result; [method, path] leaves it out
older     the same, for the `initialize` era alone; `newer` is for 2026-07-28 alone
tool      fields of the second tool, `get_chart`
replies   by method, members to add to the reply; an outcome replaces its own; null is silence
before    by method, a line or a message to send before the reply
exit      by method, the last words with which the server dies
dies      seconds after `initialize` at which it dies for lack of its database; an unknown
          method gets no reply meanwhile
lingers   it ignores the end of its input
pages     the tools come in two pages
log       a file that gets each message that arrives
http      serves HTTP instead, and writes its URL to the file `url`; see variant_http.py
"""

import json
import os
import sys
import threading
import time

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"
PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
HINTS = {"audience": ["user"], "priority": 0.5, "lastModified": "2026-01-05T10:00:00Z"}
ICON = {
    "src": "https://example.invalid/a.png",
    "mimeType": "image/png",
    "sizes": ["48x48"],
    "theme": "dark",
}
LABELS = {"title": "Tides", "icons": [ICON], "_meta": {}}
INFO = {
    "name": "tides",
    "version": "1.0.0",
    "title": "Tides",
    "description": "Tide tables.",
    "websiteUrl": "https://example.invalid",
    "icons": [ICON],
}
GREETING = {
    "capabilities": {
        "tools": {"listChanged": False},
        "prompts": {"listChanged": False},
        "resources": {"subscribe": False, "listChanged": False},
        "logging": {},
        "completions": {},
        "experimental": {"example": {}},
    },
    "instructions": "Gives the tide table of one harbour.",
}
TABLE = {"uri": "tides://today", "mimeType": "text/plain"}
TEXT = {"type": "text", "text": "High water is at 06:10."}
TOOL = {
    "inputSchema": {"type": "object", "properties": {}},
    "annotations": {"title": "Tides", "readOnlyHint": True},
}
SOUND = {
    "initialize": {"protocolVersion": "2025-11-25", "serverInfo": INFO, **GREETING},
    "server/discover": {
        "supportedVersions": [MODERN],
        "_meta": {f"{META}serverInfo": INFO},
        **GREETING,
    },
    "tools/list": {
        "tools": [
            {
                "name": "get_tides",
                "description": "Get today's times of high and low water.",
                **TOOL,
            },
            {
                "name": "get_chart",
                "description": "Draw the depth of the harbour, hour by hour.",
                "execution": {"taskSupport": "forbidden"},
                **TOOL,
                **LABELS,
            },
        ],
        "_meta": {},
    },
    "tools/call": {
        "content": [
            {**TEXT, "annotations": HINTS, "_meta": {}},
            {"type": "image", "data": PIXEL, "mimeType": "image/gif"},
            {"type": "resource_link", "name": "today", **TABLE},
            {"type": "resource", "resource": {"uri": "tides://chart", "blob": PIXEL}},
        ],
        "isError": False,
        "_meta": {},
    },
    "prompts/list": {
        "prompts": [
            {
                "name": "plan_trip",
                "description": "Plan a boat trip around today's tides.",
                "arguments": [
                    {"name": "boat", "description": "Its name.", "required": False}
                ],
                **LABELS,
            }
        ]
    },
    "prompts/get": {
        "description": "A plan.",
        "messages": [{"role": "user", "content": TEXT}],
    },
    "resources/list": {
        "resources": [
            {
                "name": "today",
                "description": "Today's tide table for the harbour.",
                "size": 23,
                "annotations": HINTS,
                **TABLE,
                **LABELS,
            }
        ]
    },
    "resources/templates/list": {
        "resourceTemplates": [
            {
                "uriTemplate": "tides://day/{day}",
                "name": "day",
                "description": "The tide table of any day.",
                "mimeType": "text/plain",
            }
        ]
    },
    "resources/read": {"contents": [{**TABLE, "text": TEXT["text"]}]},
    "completion/complete": {
        "completion": {"values": ["Tern"], "total": 1, "hasMore": False}
    },
    "logging/setLevel": {},
    "ping": {},
}
ONLY_OLDER = ("initialize", "ping", "logging/setLevel")


def refusal(code, message, **more):
    return {"error": {"code": code, "message": message, **more}}


def change(result, path, *value):
    for step in path[:-1]:
        result = result[step]
    if value:
        result[path[-1]] = value[0]
    else:
        del result[path[-1]]


class Variant:
    def __init__(self, changes):
        self.changes = changes
        self.era = changes.get("era", "legacy")

    def sound(self, method, is_modern):
        result = json.loads(json.dumps(SOUND[method]))
        if is_modern:
            result["resultType"] = "complete"
            if method.endswith(("/list", "/read", "/discover")):
                result |= {"ttlMs": 0, "cacheScope": "private"}
        return result

    def result(self, method, params, is_modern):
        result = self.sound(method, is_modern)
        if method == "tools/list":
            result["tools"][1] |= self.changes.get("tool", {})
            if self.changes.get("pages"):
                first, second = result["tools"]
                result |= {"tools": [first], "nextCursor": "2"}
                if params.get("cursor"):
                    result = {"tools": [second]}
        own = self.changes.get("newer" if is_modern else "older", [])
        for changed, *edit in self.changes.get("set", []) + own:
            if changed == method:
                change(result, *edit)
        return result

    def outcome(self, method, params):
        version = (params.get("_meta") or {}).get(f"{META}protocolVersion")
        is_modern = self.era == "modern" or (self.era == "dual" and bool(version))
        if is_modern and version != MODERN:
            data = {"supported": [MODERN], "requested": version or "2025-11-25"}
            return refusal(-32022, "Unsupported protocol version", data=data)
        lacking = ONLY_OLDER if is_modern else ("server/discover",)
        if method not in SOUND or method in lacking:
            return refusal(-32601, "Method not found")
        names = ("get_tides", "get_chart", "plan_trip", None)
        if params.get("name") not in (*names, self.changes.get("tool", {}).get("name")):
            return refusal(-32602, "No tool or prompt has that name")
        uri = params.get("uri", TABLE["uri"])
        if not uri.startswith((TABLE["uri"], "tides://day/", "ui://tides")):
            return refusal(-32602 if is_modern else -32002, "Resource not found")
        return {"result": self.result(method, params, is_modern)}

    def answer(self, message):
        """What to send for a message: lines of text, and messages."""
        if "log" in self.changes:
            with open(self.changes["log"], "a") as log:
                print(json.dumps({"pid": os.getpid(), "message": message}), file=log)
        method = message.get("method")
        if method in self.changes.get("exit", {}):
            die(self.changes["exit"][method])
        if "dies" in self.changes and method == "initialize":
            words = ["Error: connect ECONNREFUSED 127.0.0.1:5432"]
            threading.Timer(self.changes["dies"], die, words).start()
        if "dies" in self.changes and method.startswith("mcpcheck/"):
            return []
        if "id" not in message or method is None:
            return []
        added = self.changes.get("replies", {}).get(method, {})
        if added is None:
            return []
        params = message.get("params") or {}
        outcome = (
            {} if {"error", "result"} & set(added) else self.outcome(method, params)
        )
        reply = {"jsonrpc": "2.0", "id": message["id"], **outcome, **added}
        before = self.changes.get("before", {}).get(method)
        return [before, reply] if before else [reply]


def die(words):
    print(words, file=sys.stderr, flush=True)
    os._exit(1)


def serve_stdio(server):
    for line in sys.stdin:
        for item in server.answer(json.loads(line)) if line[0] == "{" else []:
            print(item if isinstance(item, str) else json.dumps(item), flush=True)
    if server.changes.get("lingers"):
        time.sleep(30)


if __name__ == "__main__":
    changes = json.loads(sys.argv[1])
    if "http" in changes:
        import variant_http

        variant_http.main(Variant(changes))
    else:
        serve_stdio(Variant(changes))
