"""The page in real Chromium, with a file as its microphone."""

import json
import os
import shutil

import pytest
from grammar_tools import document, numbers
from live_support import audio, clip_file, server, wav
from playwright.sync_api import expect, sync_playwright
from socket_tools import KEY

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    sentences = {
        "Timer": "set a timer for {minutes} minutes",
        f"Light{MARKUP}": "turn on the {room} lights",
    }
    grammar = document(sentences, minutes=numbers(1, 60), room=[{"in": "kitchen", "out": MARKUP}])
    (folder / "grammar.yaml").write_text(json.dumps(grammar))
    options = ["--grammar", str(folder / "grammar.yaml"), "--caution", "Timer=1", "--api-key", KEY]
    with server(folder / "log", "--http", "127.0.0.1:0", *options) as process:
        yield process.urls[0]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "dialogue.wav"
    microphone.write_bytes(wav(audio(0.7, "timer", 2.5, "yes", 2.5)))  # played in a loop
    flags = """--disable-gpu --disable-quic --use-fake-ui-for-media-stream
        --use-fake-device-for-media-stream""".split()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=[*flags, f"--use-file-for-fake-audio-capture={microphone}"],
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )


@pytest.fixture
def page(browser, url):
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield page
        assert not faults and all(each.startswith(url) for each in requests)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def log_in(page, key=KEY):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Use this key").click()


def test_a_question_and_its_answer_through_the_microphone(page):
    log_in(page)
    expect(page.locator("#samples")).to_contain_text("set a timer for")
    page.get_by_role("button", name="Use the microphone").click()
    expect(page.locator("#level")).not_to_have_js_property("value", -60)
    expect(page.locator("#question")).to_contain_text("Did you say “set a timer for 10 minutes”?")
    asked = page.locator("[data-verdict=confirm]").first
    expect(asked.locator(".explanation")).not_to_be_empty()
    expect(asked.locator(".alternatives")).to_contain_text("%")
    expect(asked.locator(".time")).to_contain_text("ms")
    expect(page.locator("[data-verdict=accept] .intent").first).to_have_text("Timer · minutes: 10")
    expect(page.locator("#question")).to_be_hidden()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Use the microphone")).to_be_visible()


def test_a_wrong_key_a_bad_file_and_a_command_whose_markup_stays_text(page):
    log_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not the server's key")
    log_in(page)
    for file, where, text in (
        (__file__, "#problem", "decode"),
        (clip_file("kitchen"), ".intent", f"Light{MARKUP} · room: {MARKUP}"),
    ):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Play a file").click()
        chooser.value.set_files(file)
        expect(page.locator(where)).to_contain_text(text)
    assert MARKUP in page.locator("#samples").inner_text() and not page.locator("img").count()
