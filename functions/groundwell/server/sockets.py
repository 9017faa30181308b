"""The socket that a server listens on."""

import socket

from groundwell.errors import UnavailableError


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # `::` takes IPv4 callers too, since a host may use both kinds of address.
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise UnavailableError(
            f"Cannot listen on {host}:{port}: {reason}.", "Choose another --port or --host."
        ) from error


def authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def origin(listener: socket.socket) -> str:
    return f"http://{authority(listener)}"
