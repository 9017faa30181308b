"""The socket on which `serve` and `mcp --http` listen."""

import socket

from groundwell.server.sockets import listen


def test_a_connection_sends_small_writes_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
