"""The container's entry point, with a real server and a mock of the Supervisor."""

import json
import runpy
import shutil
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
    config = yaml.safe_load((FOLDER / "app.yaml").read_bytes())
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


def listed(apps):
    """The folders that the Supervisor takes for apps."""
    files = (each.relative_to(apps) for each in apps.rglob("config.*"))
    found = (each for each in files if each.suffix in (".yaml", ".yml", ".json"))
    return [str(each.parent) for each in found if all(part[0] != "." for part in each.parts)]


@pytest.mark.parametrize(("clone", "app"), [("src", "edge-spec"), ("edge-spec", "edge-spec-app")])
def test_a_clone_among_the_apps_makes_one_app_and_updates_it(tmp_path, clone, app):
    apps, root = tmp_path / "local apps", FOLDER.parents[1]
    for name in "examples", "edge_spec", "tokenmap_builder":
        shutil.copytree(root / name, apps / clone / name, ignore=shutil.ignore_patterns("__py*"))
    for name in "README.md", "pyproject.toml":
        shutil.copy(root / name, apps / clone)
    (old := apps / clone / "edge_spec" / "old.py").touch()
    command = ["sh", "examples/container/make-app.sh", apps]
    subprocess.run(command, cwd=apps / clone, check=True)
    old.rename(old.with_name("new.py"))
    subprocess.run(command, cwd=apps / clone, check=True)
    assert [(apps / app / "edge_spec" / n).exists() for n in ("old.py", "new.py")] == [False, True]
    assert listed(apps) == [app] and {each.name for each in apps.iterdir()} == {clone, app}


def test_a_folder_that_is_not_the_app_is_never_replaced(tmp_path):
    for name in "edge-spec", "edge-spec-app":
        (tmp_path / name).mkdir()
        (tmp_path / name / "notes").touch()
    made = subprocess.run(["sh", FOLDER / "make-app.sh", tmp_path], capture_output=True, text=True)
    assert made.returncode == 1 and "Move it away" in made.stderr
    assert len(list(tmp_path.glob("*/notes"))) == 2
