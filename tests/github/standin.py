"""A loopback stand-in for the parts of GitHub's REST API that mcpcheck uses.

    python3 standin.py FOLDER [TROUBLE...]

It writes its URL to FOLDER/url, and keeps FOLDER/state.json up to date with the
comments and every request and reply. FOLDER/files.json may list the changed files.
 Troubles: read-only, 502-stored, 502-lost,
rate-limit, crowded (150 earlier comments), sarif-rejected, app or person (whose token it
is), and labelled (the pull request allows breaking changes).
"""

import json
import os
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import objects

PREFIX = "/api/v3"
HEAD_SHA = "a" * 40
FOLDER, TROUBLES = Path(sys.argv[1]), set(sys.argv[2:])
COMMENTS, REQUESTS, SUGGESTIONS = [], [], []
LOGINS = {"app": "shop-app[bot]", "person": "mona"}
LOGIN = next((LOGINS[who] for who in TROUBLES & set(LOGINS)), "github-actions[bot]")


def publish(name, text):
    (FOLDER / "part").write_text(text)
    (FOLDER / "part").replace(FOLDER / name)


def add_comment(body, login):
    comment = objects.comment(len(COMMENTS) + 1, body, login)
    COMMENTS.append(comment)
    return comment


def happens_once(trouble):
    happens = trouble in TROUBLES
    TROUBLES.discard(trouble)
    return happens


def list_comments(query):
    size, page = int(query.get("per_page", [30])[0]), int(query.get("page", [1])[0])
    route = f"{(FOLDER / 'url').read_text()}/repos/octo/shop/issues/7/comments"
    more = {"Link": f'<{route}?per_page={size}&page={page + 1}>; rel="next"'}
    headers = more if page * size < len(COMMENTS) else {}
    return 200, COMMENTS[(page - 1) * size : page * size], headers


def create_comment(body):
    if len(body["body"]) > 65536:
        return 422, {"message": "Body is too long"}, {}
    if happens_once("502-lost"):
        return 502, {"message": "Server Error"}, {}
    if "crowded" in TROUBLES and not COMMENTS:
        # Copies of the marker come first, one from an account that is gone.
        for login in [None] + ["stranger"] * 149:
            add_comment(body["body"], login)
    comment = add_comment(body["body"], LOGIN)
    return (502, {}, {}) if happens_once("502-stored") else (201, comment, {})


def answer(method, path, query, body):
    route = f"{method} {re.sub('^/repos/octo/shop', '', path)}"
    pull = objects.pull(7, HEAD_SHA)
    if happens_once("rate-limit"):
        return 403, {"message": "secondary rate limit"}, {"Retry-After": "1"}
    if route == "GET /user" and "person" in TROUBLES:
        return 200, objects.profile(LOGIN), {}
    if route == "GET /user" or (method != "GET" and "read-only" in TROUBLES):
        return 403, {"message": "Resource not accessible by integration"}, {}
    if route == "GET /issues/7/comments":
        return list_comments(query)
    if route == "POST /issues/7/comments":
        return create_comment(body)
    if route.startswith("PATCH /issues/comments/"):
        comment = COMMENTS[int(route.rsplit("/", 1)[1]) - 1]
        comment.update(body)
        return 200, comment, {}
    if route == "POST /pulls/7/reviews":
        SUGGESTIONS.extend(body["comments"])
        return 200, {"id": 1}, {}
    if route == "GET /pulls/7/files":
        return (
            200,
            json.loads((FOLDER / "files.json").read_text())
            if (FOLDER / "files.json").exists()
            else [],
            {},
        )
    status = "failed" if "sarif-rejected" in TROUBLES else "complete"
    labels = [objects.label("mcpcheck:allow-breaking")] * ("labelled" in TROUBLES)
    return {
        "GET /issues/7/labels": (200, labels, {}),
        "GET /pulls/7/comments": (200, SUGGESTIONS, {}),
        "GET /pulls": (200, [pull], {}),
        "GET /pulls/7": (200, pull, {}),
        "POST /code-scanning/sarifs": (202, {"id": "upload-1"}, {}),
        "GET /code-scanning/sarifs/upload-1": (
            200,
            {"processing_status": status, "errors": ["a bad location"]},
            {},
        ),
    }.get(route, (404, {"message": "Not Found"}, {}))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = {
            "method": self.command,
            "path": url.path.removeprefix(PREFIX),
            "query": parse_qs(url.query),
            "body": json.loads(raw) if raw else None,
        }
        REQUESTS.append(request)
        if self.headers["Authorization"] != "Bearer dummy-token":
            status, reply, headers = 401, {"message": "Bad credentials"}, {}
        elif not url.path.startswith(PREFIX):
            status, reply, headers = 404, {"message": "Not Found"}, {}
        else:
            status, reply, headers = answer(**request)
        request |= {"status": status, "reply": reply}
        publish("state.json", json.dumps({"comments": COMMENTS, "requests": REQUESTS}))
        payload = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(payload)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PATCH = do_DELETE = do_GET


if __name__ == "__main__":
    threading.Timer(300, os._exit, [0]).start()
    server = HTTPServer(("127.0.0.1", 0), Handler)
    publish("state.json", json.dumps({"comments": [], "requests": []}))
    publish("url", f"http://127.0.0.1:{server.server_port}{PREFIX}")
    server.serve_forever()
