"""A WSGI application on a loopback port, served by threads of this process."""

import threading
from concurrent.futures import Future
from wsgiref.types import WSGIApplication

from cheroot import wsgi

from groundwell.local.ports import HOST, url_of


class WebServer:
    def __init__(self, app: WSGIApplication, port: int = 0, threads: int = 32) -> None:
        self._server = wsgi.Server((HOST, port), app, threads, request_queue_size=1024, timeout=60)
        self._server.keep_alive_conn_limit = 500
        self._server.max_request_header_size = 64 * 1024
        bound: Future[int] = Future()
        # Threads inherit `daemon`, so a request that hangs cannot keep the process alive.
        threading.Thread(target=self._serve, args=[bound], daemon=True).start()
        self.url = url_of(bound.result())

    def close(self) -> None:
        """Stop in the background, where requests that are under way may finish."""
        threading.Thread(target=self._server.stop, daemon=True).start()

    def _serve(self, bound: Future[int]) -> None:
        try:
            self._server.prepare()
        except OSError as error:
            bound.set_exception(error)
            return
        bound.set_result(int(self._server.bind_addr[1]))
        self._server.serve()
