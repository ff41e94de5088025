"""Cues keep their limits and every word, in any script."""

import random
from itertools import pairwise

import pytest

from edge_spec import Segment, Word
from edge_spec.options import SubtitleOptions
from edge_spec.subtitles.cues import cues
from edge_spec.subtitles.formats import srt, vtt

SCRIPTS = [
    [" a", " lamp", " kitchen,", " stop.", "-ounce", " extraordinarily", " " + "x" * 60],
    ["把", "客厅", "的灯，", "关掉。", " OK", "リビング"],
    ["ไฟ", "เปิด", " ห้อง", "น้ำ"],
]


def segment(words):
    return Segment(
        words[0].start, words[-1].end, "".join(w.word for w in words).strip(), words=words
    )


def evenly(text, step=0.3):
    return segment([Word(n * step, (n + 1) * step, f" {w}", 1) for n, w in enumerate(text.split())])


@pytest.mark.parametrize("seed", range(60))
def test_the_limits_hold_and_no_word_is_lost_or_moved(seed):
    chance, time, segments = random.Random(seed), 0.0, []
    for _ in range(5):
        words = []
        for text in chance.choices(SCRIPTS[seed % 3], k=chance.randint(1, 40)):
            start = time + chance.choice([0, 0, 0, 0.2, 3])
            words.append(Word(start, time := start + chance.choice([0, 0.2, 0.4, 0.4, 9]), text, 1))
        made = segment(words)
        segments.append(made if seed % 4 else Segment(made.start, made.end, made.text))
    limits = SubtitleOptions(*chance.choice([(7, 42, 2), (3, 16, 1), (5, 25, 3)]))
    made = cues(segments, limits)
    for cue in made:
        assert 0 < cue.end - cue.start <= limits.max_cue_seconds + 1e-9
        assert 0 < len(cue.lines) <= limits.max_line_count
        assert all(0 < len(line) <= limits.max_line_width for line in cue.lines)
    assert made[0].start >= segments[0].start and all(a.end <= b.start for a, b in pairwise(made))
    shown = "".join(line for cue in made for line in cue.lines)
    assert shown.replace(" ", "") == "".join(each.text for each in segments).replace(" ", "")


def test_cues_and_lines_break_at_punctuation():
    text = "The pump was making a noise all night. "
    text += "When we opened it, the bearing had worn right through."
    assert [cue.lines for cue in cues([evenly(text)], SubtitleOptions())] == [
        ["The pump was making a noise all night."],
        ["When we opened it,", "the bearing had worn right through."],
    ]


def test_a_cue_never_spans_a_silence():
    words = [Word(0, 0.4, " so", 1), Word(3, 3.4, " then", 1)]
    assert [(cue.start, cue.lines) for cue in cues([segment(words)], SubtitleOptions())] == [
        (0, ["so"]),
        (3, ["then"]),
    ]


def test_a_cues_text_stays_text():
    segments = [Segment(3599.9996, 3601.5, "a\n\n<b> --> {\\an8}")]
    assert (
        vtt(segments) == "WEBVTT\n\n01:00:00.000 --> 01:00:01.500\na &lt;b&gt; --&gt; {\\an8}\n\n"
    )
    assert srt(segments) == "1\n01:00:00,000 --> 01:00:01,500\na ‹b› --› ❴⧵an8❵\n\n"
