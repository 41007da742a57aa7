"""Runs a WGSL kernel in headless Chromium, on SwiftShader.

Serves `run_in_browser.html` and the JSON request from standard input on the loopback interface, and prints the
`contents` of the page's response as JSON.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TIMEOUT_SECONDS = 180
CHROMIUM_FLAGS = [
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def create_server(request: bytes, responses: "queue.Queue[bytes]") -> ThreadingHTTPServer:
    page = Path(__file__).with_suffix(".html").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if self.path == "/request" else "text/html")
            self.end_headers()
            self.wfile.write(request if self.path == "/request" else page)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204)
            self.end_headers()
            responses.put(body)

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def main() -> None:
    responses: queue.Queue[bytes] = queue.Queue()
    server = create_server(sys.stdin.buffer.read(), responses)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile_directory:
        command = ["chromium", *CHROMIUM_FLAGS, f"--user-data-dir={profile_directory}"]
        if os.geteuid() == 0:
            # Chromium does not start as root with its sandbox enabled.
            command.append("--no-sandbox")
        with subprocess.Popen([*command, f"http://127.0.0.1:{server.server_port}/"], stdout=sys.stderr) as browser:
            try:
                response = json.loads(responses.get(timeout=TIMEOUT_SECONDS))
            except queue.Empty:
                sys.exit(f"Chromium did not respond within {TIMEOUT_SECONDS} seconds")
            finally:
                browser.terminate()
    if "error" in response:
        sys.exit(response["error"])
    json.dump(response["contents"], sys.stdout)


if __name__ == "__main__":
    main()
