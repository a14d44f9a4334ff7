"""The parts of a test's own server. The test writes its tools, and `serve` does the rest.

It speaks stdio, or HTTP with `--port N` or `--http FILE`, which gets the URL.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.request import Request, urlopen

tools, handlers, settings = [], {}, {"modern": False, "gate": lambda method: None}


class ToolError(Exception):
    """Becomes a result with `isError`."""


class RpcError(Exception):
    """Becomes the JSON-RPC error that it holds."""


class Raw(dict):
    """A whole result."""


def tool(description, required=(), writes=False, output=None, hints=(), **properties):
    def register(handler):
        schema = {"type": "object", "properties": properties, "required": [*required]}
        annotations = {"readOnlyHint": not writes, **dict(hints)}
        name = handler.__name__
        more = {"outputSchema": output} if output else {}
        tools.append(
            dict(name=name, description=description, inputSchema=schema)
            | dict(annotations=annotations, **more)
        )
        handlers[name] = handler

    return register


def log(line):
    with open("log", "a") as file:
        print(line, file=file)


def api(method, path, body=None, headers=None):
    """Asks the backend at API_URL, and makes any failure the tool's error."""
    url = path if "://" in path else os.getenv("API_URL", "https://api.test") + path
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(
            Request(url, data, headers or {}, method=method), timeout=1
        ) as got:
            return json.loads(got.read())
    except Exception as error:
        raise ToolError(f"Cannot connect to the API: {error}") from None


def call(params):
    state = {"state": params["requestState"]} if "requestState" in params else {}
    try:
        value = handlers[params["name"]](**params.get("arguments", {}), **state)
    except (ToolError, TypeError) as error:
        text = str(error) if isinstance(error, ToolError) else "Invalid arguments"
        return {"content": [{"type": "text", "text": text}], "isError": True}
    if isinstance(value, Raw):
        return value
    text = value if isinstance(value, str) else json.dumps(value)
    structured = {"structuredContent": value} if isinstance(value, dict) else {}
    return {"content": [{"type": "text", "text": text}], **structured}


def answer(request):
    method, params = request["method"], request.get("params", {})
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
    is_modern = settings["modern"] and "2026-07-28" in json.dumps(params)
    methods = {
        "initialize": lambda: {"protocolVersion": "2025-11-25", **about},
        "ping": dict,
        "tools/list": lambda: {"tools": tools},
        "tools/call": lambda: call(params),
    }
    if is_modern:
        versions = {"supportedVersions": ["2026-07-28"]}
        methods["server/discover"] = lambda: versions | about
    try:
        if method not in methods:
            raise RpcError({"code": -32601, "message": "Method not found"})
        extra = {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
        reply = {"result": (extra if is_modern else {}) | methods[method]()}
    except RpcError as error:
        reply = {"error": error.args[0]}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refusal = "Origin" in self.headers and (403, {})
        refusal = refusal or settings["gate"](request["method"])
        status, headers = refusal or (200 if "id" in request else 202, {})
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if status == 200:
            self.wfile.write(answer(request).encode())

    def do_GET(self):
        self.send_error(405)


def reply(request):
    print(answer(request) + "\n", end="", flush=True)


def serve():
    flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=False))
    if "--port" in flags or "--http" in flags:
        port = int(flags.get("--port", 0))
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        if "--http" in flags:
            Path("url.part").write_text(f"http://127.0.0.1:{server.server_port}/mcp")
            Path("url.part").rename(flags["--http"])
        server.serve_forever()
    for line in sys.stdin:
        request = json.loads(line) if line.startswith("{") else {}
        if "id" in request and settings.get("threads"):
            Thread(target=reply, args=[request]).start()
        elif "id" in request:
            reply(request)
