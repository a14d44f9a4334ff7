"""A real backend on port 8123, for as long as the command in the arguments runs.

It writes each request to `backend.log`, and answers with a list of orders.
"""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with open("backend.log", "a") as log:
            print(self.command, self.path, file=log)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"orders": [{"id": "A-1"}]}')

    do_DELETE = do_POST = do_GET

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 8123), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
open("backend.log", "w").close()
sys.exit(subprocess.call(sys.argv[1:]))
