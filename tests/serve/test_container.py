"""The container's entry point, with a real server and a mock of the Supervisor."""

import json
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from grammar_tools import EXAMPLE_GRAMMAR
from live_support import server

import edge_spec

FOLDER = Path(edge_spec.__file__).parents[1] / "examples" / "container"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it runs on Linux")


def test_the_apps_options_start_a_server_that_is_announced_once_it_is_healthy(tmp_path):
    class Supervisor(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            posted.append((self.path, self.headers["Authorization"], body))
            self.send_response(200)
            self.end_headers()

    start, posted = runpy.run_path(str(FOLDER / "start.py")), []
    config = yaml.safe_load((FOLDER / "config.yaml").read_bytes())
    options = config["options"] | {"model": "tiny", "language": "en", "wake_phrase": "hey bruno"}
    options["custom_sentences"] = EXAMPLE_GRAMMAR
    with HTTPServer(("127.0.0.1", 0), Supervisor) as supervisor:
        threading.Thread(target=supervisor.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{supervisor.server_port}"
        arguments = start["app_arguments"](options, url)
        assert len(arguments) == 1 + len(config["schema"])
        with server(tmp_path / "log", "--uri", "tcp://127.0.0.1:0", *arguments, model=[]) as up:
            start["announce"]("token", url, port := urlsplit(up.urls[0]).port)
    ((path, key, body),) = posted
    assert (path, key, [body["service"]]) == ("/discovery", "Bearer token", config["discovery"])
    assert urlsplit(body["config"]["uri"]).port == port and not start["is_healthy"](port)


def test_the_apps_folder_has_all_that_its_dockerfile_copies(tmp_path):
    subprocess.run(["sh", FOLDER / "make-app.sh", tmp_path], check=True)
    lines = (tmp_path / "edge-spec" / "Dockerfile").read_text().splitlines()
    copied = [name for line in lines if line.startswith("COPY") for name in line.split()[1:-1]]
    assert copied and all((tmp_path / "edge-spec" / name).exists() for name in copied)
