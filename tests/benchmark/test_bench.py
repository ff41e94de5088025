"""`edge-spec bench`: its inputs and figures, and one real run."""

import argparse
import json
from html.parser import HTMLParser

import numpy as np
import pytest

from edge_spec import EdgeSpecError
from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.arms import Plan
from edge_spec.benchmark.clips import EXAMPLE, find_clips
from edge_spec.benchmark.measuring import Measured
from edge_spec.benchmark.recommendation import recommend
from edge_spec.benchmark.report import as_html
from edge_spec.benchmark.runners import FasterWhisper
from edge_spec.benchmark.summary import summarise
from edge_spec.cli import bench
from edge_spec.text.scoring import Errors, count_errors

CORPUS = str(EXAMPLE / "commands.txt")


def run(*arguments):
    parser = argparse.ArgumentParser()
    bench.add_arguments(parser)
    return bench.run(parser.parse_args(list(map(str, arguments))))


@pytest.mark.parametrize(
    ("reference", "heard", "language", "errors"),
    [
        ("set a timer for ten minutes", "Set a timer for 10 minutes.", "en", Errors(0, 6)),
        ("lock the door", "Unlock the front door", "en", Errors(2, 3)),
        ("lock the door", "", "en", Errors(3, 3)),
        ("", "Thank you.", "en", Errors(2, 0)),
        ("öffne die tür", "Öffne die Tur!", "de", Errors(1, 3)),
        ("打开 厨房的灯", "打开厨房灯。", "zh", Errors(1, 6)),
    ],
)
def test_errors_are_counted_after_normalising(reference, heard, language, errors):
    assert count_errors(reference, heard, language) == errors


def test_spelled_letters_can_be_scored_by_characters():
    assert count_errors("c z d w", "CZDV.", by_characters=True) == Errors(1, 4)


def test_a_manifest_saved_on_windows(tmp_path):
    rows = '{"audio": "a\\\\b.wav", "text": "Tür", "language": "de"}\r\n\r\n'
    rows += '{"audio": "c.wav", "slots": {"x": 1}}'
    (tmp_path / "m.jsonl").write_bytes(rows.encode("utf-8-sig"))
    first, second = find_clips(tmp_path / "m.jsonl")
    assert (first.path, first.text, first.language) == (tmp_path / "a" / "b.wav", "Tür", "de")
    assert (second.text, second.slots) == (None, {"x": 1})


def test_a_folder_with_texts_beside_its_clips(tmp_path):
    for name in ("b.WAV", "a.flac", "._a.flac", "notes.md"):
        (tmp_path / name).touch()
    (tmp_path / "a.txt").write_text("Lights on.\n")
    found = [(clip.name, clip.text) for clip in find_clips(tmp_path)]
    assert found == [("a.flac", "Lights on."), ("b.WAV", None)]


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", [], "no clips"),
        (b'{"audio": "a.wav"}\naudio,text', [], "line 2 is not JSON"),
        (b'["a.wav"]', [], 'no "audio"'),
        (b'{"audio": "a.wav", "text": 5}', [], '"text" is not a string'),
        ('{"audio": "a.wav"}'.encode("utf-16"), [], "UTF-8"),
        (b'{"audio": "a.wav"}', [], "Cannot open a.wav"),
        (b'{"audio": "a.wav"}', ["--mode", "guided"], "--map"),
        (b'{"audio": "a.wav"}', ["--map", "none.tokenmap"], "does not exist"),
        (b'{"audio": "a.wav"}', ["--arms", "ctc"], "no 'ctc' arm"),
        (b'{"audio": "a.wav"}', ["-o", "none/out"], "Cannot write"),
    ],
)
def test_mistakes_are_named_before_the_run(tmp_path, monkeypatch, content, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.jsonl").write_bytes(content)
    with pytest.raises(EdgeSpecError, match=cause):
        run("m.jsonl", *arguments)


def test_each_step_changes_one_setting():
    plan = Plan(["tiny", "base"], [1, 2], modes=["exact", "fast"], token_map="m", ctc_head="h")
    arms = {arm.name: arm for arm in plan.arms()}
    assert len(arms) == 4 * 7
    changed = {
        (arm.step, *dict(arm.settings.items() - arms[arm.builds_on].settings.items()))
        for arm in arms.values()
        if arm.step not in ("faster-whisper", "kernels")
    }
    assert changed == {
        ("folding", "fold"),
        ("letters", "letters"),
        ("map", "token_map"),
        ("ctc", "ctc_head"),
        ("fast", "mode"),
    }


def summaries(outcomes, clips=10, text="lock the front door"):
    """Figures for arms whose time and text are given, by name."""
    plan = Plan(["tiny"], [2], modes=["guided", "fast"], token_map="m", fewer_threads=[1])
    measured = [
        Measured(
            arm,
            {},
            1.0,
            0,
            [[{"text": heard, "total_ms": ms * (1 + clip)}] for clip in range(clips)],
        )
        for arm in plan.arms()
        if arm.name in outcomes
        for ms, heard in [outcomes[arm.name]]
    ]
    return summarise(measured, [{"seconds": 2, "language": "en", "text": text}] * clips, False)


RIGHT, WRONG = "Lock the front door.", "Lock the front drawer."


def test_figures():
    _, ours = summaries({"faster-whisper": (100, WRONG), "map": (10, RIGHT)})
    low, high = ours["total_ms"]["p50_interval"]
    assert low < ours["total_ms"]["p50"] == 55 < high
    assert ours["real_time_factor"] == pytest.approx(0.55 / 20)
    against = ours["against"]["faster-whisper"]
    assert against["speedup"]["total_ms"]["p50_interval"] == pytest.approx([10, 10])
    assert against["same_words"] == 0
    assert ours["errors"] == {"count": 0, "length": 40, "rate": 0, "clips": 10, "right": 10}
    assert ours["against_step_before"] is None  # the step before it did not run


@pytest.mark.parametrize(
    ("outcomes", "clips", "choice"),
    [
        ({"map": (10, WRONG), "guided": (14, RIGHT), "fast": (5, WRONG)}, 10, "guided"),
        ({"map": (10, RIGHT), "fast": (5, RIGHT)}, 10, "map"),
        ({"map": (10, RIGHT), "fast": (5, RIGHT)}, 200, "fast"),
        ({"map": (10, RIGHT), "fast": (5, WRONG)}, 200, "map"),
        ({"map": (10, RIGHT), "map (1 thread)": (10.5, RIGHT)}, 10, "map (1 thread)"),
        ({"map": (10, RIGHT), "map (1 thread)": (15, RIGHT)}, 10, "map"),
    ],
)
def test_recommendation(outcomes, clips, choice):
    assert [one["arm"] for one in recommend(summaries(outcomes, clips))] == [choice]


def test_faster_whispers_first_token_is_timed_on_one_token():
    runner = FasterWhisper("tiny", 2)
    model, lengths = runner._whisper.model, []

    class Watched:
        def __getattr__(self, name):
            return getattr(model, name)

        def generate(self, *arguments, **settings):
            results = model.generate(*arguments, **settings)
            lengths.append(len(results[0].sequences_ids[0]))
            return results

    runner._whisper.model = Watched()
    output = runner(read_samples(EXAMPLE / "kitchen.flac"), "en")
    assert lengths == [len(output["tokens"]), 1]
    assert output["encode_ms"] + output["decode_ms"] <= output["total_ms"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_with_a_grammar_the_report_plots_the_caution_and_the_probabilities(tmp_path):
    settings = ["--model", "tiny", "--grammar", EXAMPLE / "grammar.yaml", "--repeats", 1]
    run(EXAMPLE / "clips.jsonl", *settings, "--arms", "grammar", "-o", tmp_path / "out")
    bins = json.loads((tmp_path / "out.json").read_text())["commands"]["reliability"]["grammar"]
    assert (bins[-1]["clips"], bins[-1]["observed"]) == (6, 1) and bins[-1]["stated"] > 0.9
    text = Page((tmp_path / "out.html").read_text(encoding="utf-8")).text
    assert "stated probability" in text and "Accepted right against accepted wrong" in text


def test_a_real_run(tmp_path, capsys):
    rows = [
        {"audio": str(EXAMPLE / "kitchen.flac"), "text": "turn on the kitchen lights"},
        {"audio": str(EXAMPLE / "timer.flac"), "language": "EN", "slots": {"minutes": 10}},
    ]
    manifest = tmp_path / "clips.jsonl"
    manifest.write_text("\n".join(map(json.dumps, rows)))
    settings = ["--model", "tiny", "--map", CORPUS, "--threads", 2, "--repeats", 1]
    run(manifest, *settings, "--arms", "faster-whisper,folding,letters,map", "-o", tmp_path / "out")

    printed = capsys.readouterr().out
    assert "Recommendation: edge-spec transcribe AUDIO --model tiny" in printed
    assert "The map's corpus holds 1 of these sentences" in printed
    results = json.loads((tmp_path / "out.json").read_text())
    baseline, plain, _, drafted = results["arms"]
    assert baseline["errors"] == drafted["errors"]
    assert drafted["errors"] == {"count": 0, "length": 5, "rate": 0, "clips": 1, "right": 1}
    assert plain["tokens_per_pass"] == 1 < drafted["tokens_per_pass"]
    assert drafted["against_step_before"]["same_tokens"] == 2
    assert all(arm["startup_s"] > 0 and arm["peak_memory_mb"] > 30 for arm in results["arms"])
    clip = results["clips"][0]
    output = clip["arms"]["map"]
    assert clip["language"] == "en" and len(output["from_draft"]) == len(output["tokens"])
    assert np.sum(output["from_draft"]) in (output["accepted"], output["accepted"] - 1)
    assert Page((tmp_path / "out.html").read_text(encoding="utf-8")).tags.count("svg") == 4

    markup = '<script>alert("&")</script>'
    clip["audio"] = clip["text"] = clip["arms"]["faster-whisper"]["text"] = f"no {markup}"
    plain["name"] = markup
    results["recommendations"] = json.loads(
        json.dumps(results["recommendations"]).replace('"folding"', json.dumps(markup))
    )
    for each in results["clips"]:
        each["arms"][markup] = each["arms"].pop("folding")
    page = Page(as_html(results))
    assert "script" not in page.tags and page.text.count(f"no {markup}") == 3
    assert page.tags.count("mark") > 1 and output["text"] in page.text
