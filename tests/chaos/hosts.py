"""A host for each Pressrun process: a network namespace, with a link to the one that the servers are in."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil

from pressrun.errors import SetupError


def check_programs():
    if missing := [name for name in ("unshare", "nsenter", "ip", "iptables") if not shutil.which(name)]:
        raise SetupError(f"--hosts needs Linux, with {' and '.join(missing)} on the PATH")


def enter_own_network():
    """Starts this program again in a network namespace of its own, so the machine's network never changes."""
    # Only a namespace that has just been made has no link up, not even its loopback.
    if any(link.isup for link in psutil.net_if_stats().values()):
        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        sys.stdout.flush()
        os.execvp("unshare", ["unshare", "--net", *as_user, *sys.orig_argv])
    _ip("link set lo up", "address delete 127.0.0.1/8 dev lo", "address add 127.0.0.1/32 dev lo")


class Host:
    """Its 127.0.0.1 leads over its link, so it reaches each server at the address that the others use."""

    def __init__(self, number: int):
        self.address, self._link = f"127.1.{number}.2", f"host{number}"
        # The namespace lasts for as long as this process does, which ends when its input is closed.
        self._keeper = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._keeper.stdout.readline(), "a network namespace could not be made"
        self.launcher = ["nsenter", f"--net=/proc/{self._keeper.pid}/ns/net"]
        gateway = f"127.1.{number}.1"
        _ip(f"link add name {self._link} type veth peer name eth0 netns {self._keeper.pid}")
        for link, address, launcher in ((self._link, gateway, []), ("eth0", self.address, self.launcher)):
            _run(*launcher, "sh", "-c", f"echo 1 > /proc/sys/net/ipv4/conf/{link}/route_localnet")
            _ip(f"address add {address}/30 dev {link} scope global", f"link set {link} up", launcher=launcher)
        _ip(f"route add 127.0.0.1/32 via {gateway}", launcher=self.launcher)

    @contextmanager
    def cut_off_from(self, port: int):
        """Packets to and from that server are dropped, so neither side is told."""
        rules = [
            f"INPUT -i {self._link} -p tcp --dport {port} -j DROP".split(),
            f"OUTPUT -o {self._link} -p tcp --sport {port} -j DROP".split(),
        ]
        for rule in rules:
            _run("iptables", "--wait", "-A", *rule)
        try:
            yield
        finally:
            for rule in rules:
                _run("iptables", "--wait", "-D", *rule)

    def remove(self):
        _ip(f"link delete {self._link}")
        self._keeper.communicate()


def _ip(*commands: str, launcher=()):
    for command in commands:
        _run(*launcher, "ip", *command.split())


def _run(*command: str):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(command)} failed: {done.stderr}"
