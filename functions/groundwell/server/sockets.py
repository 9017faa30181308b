"""The socket that a server listens on."""

import socket

from groundwell.errors import UnavailableError


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # On `::`, accept IPv4 connections too, since a platform may use both kinds of address.
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise UnavailableError(
            f"Cannot listen on {host}:{port}: {reason}.", "Choose another --port or --host."
        ) from error
    # Turn off Nagle's algorithm for all accepted connections, which asyncio does not do here.
    # Otherwise a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def origin(listener: socket.socket) -> str:
    return f"http://{authority(listener)}"
