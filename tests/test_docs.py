"""The commands and Python examples of the README and the task pages, run as they are written.

Whisper tiny stands in for base. A `text` block holds the output of the block before it.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
from engine_tools import engine
from live_support import running

from edge_spec.checkpoints.models import model_folder
from edge_spec.storage import cache_folder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run.*?-->\n)?^ *```(\w+)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
RUNNABLE = [
    page for page in PAGES if re.search("(?<!-->\n)```(sh|python)", page.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    engine()
    cache = tmp_path_factory.mktemp("cache")
    shutil.copytree(cache_folder() / "kernels", cache / "kernels")
    shutil.copytree(model_folder("tiny"), cache / "models" / "openai--whisper-base")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"EDGE_SPEC_CACHE": str(cache), "PATH": path, "NO_PROXY": "127.0.0.1"}


def on_loopback(text):
    for port in ("10300", "8000", "8123"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            text = text.replace(f":{port}", f":{free.getsockname()[1]}")
    return re.sub(r"//(0\.0\.0\.0|homeassistant\.local)", "//127.0.0.1", text)


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_a_page_works_as_written(page, environment, tmp_path):
    for folder in ("edge_spec/example", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    options, output, ran = {"cwd": tmp_path, "env": environment}, None, 0
    with ExitStack() as servers:
        for skipped, kind, body in BLOCK.findall(on_loopback(page.read_text("utf-8"))):
            body = re.sub(r"(?m)^pip install \S+( && |$)", "", textwrap.dedent(body))
            if skipped or "pytest" in body or not body.strip():
                continue
            if kind == "yaml":
                (tmp_path / body.split()[1]).write_text(body, "utf-8")
            elif kind == "text":
                assert output == body
            elif "edge-spec serve" in body:
                script = body.replace("edge-spec serve", "exec edge-spec serve")
                server = servers.enter_context(running(["sh", "-ec", script], **options))
                assert any("Ready on" in line for line in server.stderr)
            elif kind in ("sh", "python"):
                # -I keeps the copied folder from hiding the installed package.
                program = ["sh", "-ec"] if kind == "sh" else [sys.executable, "-Ic"]
                output, ran = (
                    subprocess.check_output([*program, body], text=True, **options),
                    ran + 1,
                )
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?<!\[)`\[[^`]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
