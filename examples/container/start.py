"""The container's entry point. Its arguments go to `edge-spec serve`.

As a Home Assistant app, it takes its options and the Supervisor's token, and announces itself.
"""

import json
import os
import socket
import sys
import threading
import time
from pathlib import Path
from urllib.request import Request, urlopen

PORT, USER_ID = 10300, 10300
DATA, SUPERVISOR = Path("/data"), "http://supervisor"
_FLAGS = {
    "model": "--model",
    "language": "--language",
    "wake_phrase": "--wake",
    "caution": "--caution",
    "custom_sentences": "--grammar",
}


def is_healthy(port: int = PORT) -> bool:
    """The port is open from the start, but only a server that is ready answers."""
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
            connection.sendall(b'{"type": "ping"}\n')
            return b"pong" in connection.recv(1024)
    except OSError:
        return False


def app_arguments(options: dict[str, object], supervisor: str = SUPERVISOR) -> list[str]:
    chosen = [f"{flag}={options[name]}" for name, flag in _FLAGS.items() if options.get(name)]
    return [f"--hass-api={supervisor}/core/websocket", *chosen]


def announce(token: str, supervisor: str = SUPERVISOR, port: int = PORT) -> None:
    """Home Assistant connects at once, so this waits for the server."""
    while not is_healthy(port):
        time.sleep(1)
    found = {"service": "wyoming", "config": {"uri": f"tcp://{socket.gethostname()}:{port}"}}
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    urlopen(Request(f"{supervisor}/discovery", json.dumps(found).encode(), headers), timeout=30)


def leave_root() -> None:
    (cache := DATA / "cache").mkdir(exist_ok=True)
    os.chown(cache, USER_ID, USER_ID)
    os.environ["HOME"] = str(cache)
    os.setgroups([])
    os.setgid(USER_ID)
    os.setuid(USER_ID)


def main(arguments: list[str]) -> int:
    if arguments == ["--health"]:
        return int(not is_healthy())
    if token := os.environ.get("SUPERVISOR_TOKEN"):
        arguments = app_arguments(json.loads((DATA / "options.json").read_bytes())) + arguments
        os.environ["EDGE_SPEC_HASS_TOKEN"] = token
        leave_root()
        threading.Thread(target=announce, args=[token], daemon=True).start()

    from edge_spec.cli.main import main as edge_spec

    return edge_spec(
        ["serve", f"--uri=tcp://0.0.0.0:{PORT}", "--grammar=home-assistant", *arguments]
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
