"""OpenSSH's server on loopback. It is conda-forge's build, since Debian's would start a system service."""

import asyncio
import getpass
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import asyncssh
import psutil

from pressrun.embedded.conda import CondaProgram
from tests.support.programs import signal_each
from tests.support.s3 import free_ports

OPENSSH = CondaProgram(
    package="openssh", version="10.5p1", executable="sshd", remedy="The tests need it as a real SFTP server"
)


def install_openssh() -> Path:
    return OPENSSH.find() or asyncio.run(OPENSSH.ensure(print))


class SftpServer:
    """Serves within `with`, and again on the same port. `denied` lists requests that it refuses."""

    def __init__(self, folder: Path, denied: str = "") -> None:
        self.folder, self._denied = folder, denied
        (self.port,) = free_ports(1)
        # As root, sshd would need a system account of its own, so it runs as nobody in a user namespace.
        self._prefix = ["unshare", "--map-user=nobody"] if os.geteuid() == 0 else []
        self.user = "nobody" if self._prefix else getpass.getuser()
        folder.mkdir(parents=True, exist_ok=True)
        self.key, self.known_hosts = self.new_key("key"), folder / "known_hosts"
        host_key = self.new_key("host").with_suffix(".pub").read_text()
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {host_key}")

    def new_key(self, name: str) -> Path:
        key, path = asyncssh.generate_private_key("ssh-ed25519"), self.folder / name
        path.touch(0o600)
        key.write_private_key(path)
        key.write_public_key(path.with_suffix(".pub"))
        return path

    def target(self, path, key=None, known_hosts=None) -> str:
        query = f"key={key or self.key}&known_hosts={known_hosts or self.known_hosts}"
        return f"sftp://{self.user}@127.0.0.1:{self.port}{path}?{query}"

    @property
    def logins(self) -> int:
        return (self.folder / "log").read_text().count("Accepted publickey")

    def signal_sessions(self, number: int) -> None:
        # Children go first, so that none of them serves a request after its parent has been hit.
        signal_each(psutil.Process(self._process.pid).children(recursive=True)[::-1], number)

    def __enter__(self):
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host",
            "AuthorizedKeysFile": self.folder / "key.pub",
            "AuthenticationMethods": "publickey",
            "PidFile": "none",
            "StrictModes": "no",
            "PerSourcePenalties": "no",
            "DisableForwarding": "yes",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": "internal-sftp" + (f" -P {self._denied}" if self._denied else ""),
        }
        (config := self.folder / "config").write_text("".join(f"{k} {v}\n" for k, v in options.items()))
        log = self.folder / "log"
        self._process = subprocess.Popen([*self._prefix, install_openssh(), "-D", "-f", config, "-E", log])
        while self._process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)
        raise RuntimeError(f"sshd did not start: {log.read_text() if log.exists() else ''}")

    def __exit__(self, *_) -> None:
        self.signal_sessions(signal.SIGKILL)
        self._process.kill()
        self._process.wait()
