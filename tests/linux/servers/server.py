"""The HTTP server of test_servers.py, on Python's own library."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self.answer(f"{os.cpu_count()} {memory}".encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/child":
            self.answer(subprocess.check_output(["sha256sum"], input=body))
        else:
            self.answer(b"\n".join(sorted(body.split())))

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


with Server(("", int(os.environ["PORT"])), Handler) as server:
    print("listening", flush=True)
    server.serve_forever()
