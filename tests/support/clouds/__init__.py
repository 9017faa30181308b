"""Loopback stand-ins for AWS and Google Cloud, and an environment that reaches only them."""

import os
import socketserver
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

_INHERITED_CLOUD = ("AWS_", "GOOGLE_", "GCLOUD_", "GCE_", "CLOUDSDK_", "TF_")


@contextmanager
def sealed_environment(**variables):
    """None of the developer's own cloud settings, no `tofu` of theirs and no way out: a request
    for any host but loopback goes to a proxy that fails the test."""
    strays = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            strays.append(self.rfile.readline().decode())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_INHERITED_CLOUD) and not name.lower().endswith("_proxy")
    }
    folders = [each for each in os.get_exec_path() if not Path(each, "tofu").exists()]
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_address[1]}"
        sealed = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": "127.0.0.1"}
        sealed |= {"PATH": os.pathsep.join(folders), "TF_CLI_CONFIG_FILE": os.devnull}
        try:
            with mock.patch.dict(os.environ, kept | sealed | variables, clear=True):
                yield
        finally:
            proxy.shutdown()
    # A client of an earlier test may still try a port that this proxy has since been given.
    proxied = [line for line in strays if line.startswith("CONNECT") or "://" in line]
    assert not proxied, proxied
