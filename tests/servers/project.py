"""A small server that starts as real projects do.

    python3 project.py [--port N] [CATALOG.json]

A project's own script may import it, and call `stdio` or `http`.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

TOOLS = [
    {
        "name": "find_parcels",
        "description": "Look up parcels in the archive, newest first.",
        "inputSchema": {"type": "object", "properties": {}},
    }
]


def answer(request, tools):
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "shop", "version": "1"},
        },
        "tools/list": {"tools": tools},
    }.get(request["method"])
    error = {"error": {"code": -32601, "message": "Method not found"}}
    reply = {"result": result} if result else error
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply})


def stdio(tools=TOOLS):
    for request in (json.loads(line) for line in sys.stdin if line[0] == "{"):
        if "id" in request:
            print(answer(request, tools), flush=True)


def http(port, tools=TOOLS):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/mcp" or "Origin" in self.headers:
                self.send_error(403 if self.path == "/mcp" else 404)
                return
            self.send_response(200 if "id" in request else 202)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            if "id" in request:
                self.wfile.write(answer(request, tools).encode())

    server = HTTPServer(("127.0.0.1", port), Handler)
    print(f"Listening on port {port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    catalog = json.loads(Path(sys.argv[-1]).read_text())["tools"]
    if sys.argv[1] == "--port":
        http(int(sys.argv[2]), catalog)
    else:
        stdio(catalog)
