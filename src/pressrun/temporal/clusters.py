"""Names for the Temporals that may share one store. Each manifest says which one runs it."""

import secrets
import socket

import psutil

EXTERNAL = "external"
HOME = "home"
_PRIVATE = "private "


def new_private_cluster() -> str:
    """A Temporal that lives in this process alone."""
    return f"{_PRIVATE}{secrets.token_hex(8)} {psutil.Process().pid} {socket.gethostname()}"


def is_private(cluster: str) -> bool:
    return cluster.startswith(_PRIVATE)


def has_died(cluster: str) -> bool:
    """True only where we can be sure: it was private to a process of this machine that is gone."""
    if not is_private(cluster):
        return False
    _, _, pid, host = cluster.split(" ", 3)
    return host == socket.gethostname() and not psutil.pid_exists(int(pid))
