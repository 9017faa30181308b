"""Loopback ports."""

import socket
from contextlib import ExitStack

HOST = "127.0.0.1"


def free_ports(preferred: dict[str, int]) -> dict[str, int]:
    """For each name its preferred port if that is free, or else any that is; 0 prefers none."""
    chosen = {}
    with ExitStack() as held:
        for name, port in preferred.items():
            try:
                listener = socket.create_server((HOST, port))
            except OSError:
                listener = socket.create_server((HOST, 0))
            chosen[name] = held.enter_context(listener).getsockname()[1]
    return chosen


def free_port() -> int:
    return free_ports({"any": 0})["any"]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex((HOST, port)) == 0


def url_of(port: int) -> str:
    return f"http://{HOST}:{port}"
