"""Timestamps, word times, sampling, the filters, languages and batches, beside faster-whisper."""

import itertools
import random

import faster_whisper
import numpy as np
import pytest
from engine_tools import CORPUS, TEXTS, clip, recognizer, tokenizer
from live_support import KITCHEN, TIMER, audio

from edge_spec import EdgeSpecError
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.pieces import Pieces
from edge_spec.pipeline.segments import word_units
from edge_spec.whisper.alignment import warp

LONG = ("kitchen", 1, "door", 6, "timer", 9, "music", 7, "alarm", 8, "blinds")


@pytest.fixture(scope="module")
def stock():
    return faster_whisper.WhisperModel(str(model_folder("tiny")), compute_type="int8")


def said(samples, **settings):
    return recognizer().transcribe(
        clip(samples) if isinstance(samples, str) else samples, **settings
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"beam_size": 5, "patience": 2, "length_penalty": 0.5},
        {"timestamps": True, "word_timestamps": True},
        {"temperature": 0.9, "best_of": 1},
        {"prefix": "Please turn", "timestamps": True},
        {"repetition_penalty": 2, "no_repeat_ngram_size": 1},
    ],
    ids=str,
)
def test_drafts_and_batches_change_no_result(settings):
    alone = [recognizer(letters=False).transcribe(clip(name), **settings) for name in TEXTS]
    drafted = [recognizer(token_map=CORPUS).transcribe(clip(name), **settings) for name in TEXTS]
    batched = list(recognizer().transcribe_many(map(clip, TEXTS), batch_size=3, **settings))
    for others in (drafted, batched):
        assert [each.segments for each in others] == [each.segments for each in alone]
    passes = [sum(each.stats.passes for each in results) for results in (drafted, alone)]
    assert passes[0] < passes[1] or "beam_size" in settings


def test_a_batch_shares_its_passes_and_survives_an_error(monkeypatch):
    from edge_spec.whisper.decoder import Decoder

    forward, lanes = Decoder.forward, []
    monkeypatch.setattr(
        Decoder, "forward", lambda d, rows: (lanes.append(len(rows)), forward(d, rows))
    )
    together = said(audio(*LONG), batch_size=8)
    assert max(lanes) > 1 and together.segments == said(audio(*LONG)).segments
    monkeypatch.setattr(Decoder, "forward", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        said(audio(*LONG), batch_size=8)
    monkeypatch.undo()
    mixed = [clip("timer"), audio(0), audio(*LONG), audio(2), clip("kitchen")]
    texts = [each.text for each in recognizer().transcribe_many(mixed)]
    assert texts == [TIMER, "", together.text, "", KITCHEN]


def test_timestamps_give_a_segment_for_each_sentence():
    first, second = said(audio(2, "kitchen", 3, "timer", 2), timestamps=True).segments
    assert "kitchen" in first.text and "timer" in second.text
    assert 1.5 < first.start < 2.5 < first.end <= second.start < 7.5 < second.end


@pytest.mark.parametrize("name", ["door", "alarm", "countdown"])
def test_word_times_are_faster_whispers(stock, name):
    (segment,) = said(name, word_timestamps=True).segments
    (theirs,) = stock.transcribe(clip(name), "en", beam_size=1, word_timestamps=True)[0]
    assert [word.word for word in segment.words] == [word.word for word in theirs.words]
    pairs = list(zip(segment.words, theirs.words, strict=True))
    assert np.mean([abs(a.end - b.end) < 0.101 for a, b in pairs]) > 0.85
    assert np.mean([abs(a.probability - b.probability) for a, b in pairs]) < 0.1
    assert segment.no_speech_prob == pytest.approx(theirs.no_speech_prob, abs=0.05)


@pytest.mark.parametrize("word_timestamps", [False, True])
def test_a_segment_does_not_start_in_the_noise_before_it(word_timestamps):
    noise = np.random.default_rng(0).normal(0, 0.05, 160_000) * np.tile([1, 0.05], 20).repeat(4000)
    samples = np.concatenate([noise.astype("f"), clip("timer")])
    (segment,) = said(samples, word_timestamps=word_timestamps).segments
    assert "timer" in segment.text and (10 if word_timestamps else 9.7) <= segment.start < 10.6


@pytest.mark.parametrize("seed", range(20))
def test_warping_finds_the_cheapest_path(seed):
    costs = np.random.default_rng(seed).normal(size=(4, 6))

    def cost(starts):
        """A row ends where the next begins, or one column sooner."""
        sums = [
            min(costs[row, a:stop].sum() for stop in (b, b + 1) if stop > a)
            for row, (a, b) in enumerate(itertools.pairwise(starts))
        ]
        return sum(sums) + costs[-1, starts[-1] :].sum()

    every = ((0, *rest) for rest in itertools.combinations_with_replacement(range(6), 3))
    assert cost(warp(costs)) == pytest.approx(min(map(cost, every)))


@pytest.mark.parametrize("seed", range(30))
def test_words_hold_all_the_text_in_order(seed):
    chance, parts = random.Random(seed), [*"把客厅燈。「」,.\"'(- 🙂é", " lamp", "ing", " 12", "ไฟ"]
    text = "".join(chance.choices(parts, k=12)) + "a"
    words = word_units(tokenizer().encode(text), Pieces(tokenizer()), unspaced=bool(seed % 2))
    assert "".join(word.text for word in words) == text
    assert all(a.first < a.stop <= b.first for a, b in itertools.pairwise(words))


def test_a_beam_finds_what_ctranslate2s_does(stock):
    settings = {"beam_size": 5, "without_timestamps": True}
    for name in ("blinds", "music"):
        assert (
            said(name, beam_size=5).tokens
            == next(stock.transcribe(clip(name), "en", **settings)[0]).tokens
        )


def test_a_text_that_fails_a_threshold_is_sampled_again():
    def temperature(**settings):
        return said("door", temperature=[0, 0.4, 0.8], **settings).segments[0].temperature

    assert temperature() == 0
    assert temperature(log_prob_threshold=0) == temperature(compression_ratio_threshold=0.1) == 0.8
    assert said("door", log_prob_threshold=0, no_speech_threshold=0).reason == "no_speech"
    assert said("door", temperature=3, best_of=1).text != said("door").text


def test_the_filters():
    assert said("kitchen", prefix="Now please").text.startswith("Now please")
    kitchen = tokenizer().encode(" kitchen")
    assert " kitchen" not in said("kitchen", suppress_tokens=[-1, *kitchen]).text
    assert said("kitchen").text == KITCHEN and len(said("door", max_new_tokens=3).tokens) == 3
    assert said("door").text.count(" the ") == 2
    for settings in ({"no_repeat_ngram_size": 1}, {"repetition_penalty": 10}):
        assert said("door", **settings).text.count(" the ") == 1


def test_clips_keep_their_place_in_the_recording():
    result = said(audio("door", 30, "timer", 5, "kitchen"), clip_timestamps=[31, 38])
    assert result.text == TIMER and 32 < result.segments[0].start < 34


def test_earlier_text_and_hotwords_are_the_prompt(monkeypatch):
    from edge_spec.whisper.tokenizer import Tokenizer

    opening, prompts = Tokenizer.opening, []

    def watched(self, language, task, prompt, timestamps):
        prompts.append(self.decode(prompt))
        return opening(self, language, task, prompt, timestamps)

    monkeypatch.setattr(Tokenizer, "opening", watched)
    said(audio(*LONG), condition_on_previous_text=True, hotwords="Knipex", batch_size=4)
    assert prompts[0] == " Knipex" and prompts[-1].startswith(" Knipex Turn on the kitchen")


def test_detection_keeps_to_the_languages_that_are_named(stock):
    detecting = recognizer(language=None)
    result, (_, theirs, _) = detecting.transcribe(clip("door")), stock.detect_language(clip("door"))
    assert result.language == "en"
    assert result.language_probability == pytest.approx(theirs, abs=0.07)  # each CPU rounds its way
    chances = detecting.detect_language(clip("door"), languages=["de", "fr-CA"])
    assert sorted(chances) == ["de", "fr"] and sum(chances.values()) == pytest.approx(1)
    named = said("door", languages=["de", "fr"])
    assert (named.language, named.language_probability) == next(iter(chances.items()))
    assert said("door").language_probability is None


@pytest.mark.parametrize(
    "settings",
    [{"beam_size": 0}, {"languages": "en"}, {"languages": ["xx"]}, {"clip_timestamps": [3, 1]}],
)
def test_a_bad_setting_is_refused(settings):
    with pytest.raises(EdgeSpecError):
        said("door", **settings)


def test_the_reference_engine_says_what_it_cannot_do():
    with pytest.raises(EdgeSpecError, match="only decodes greedily"):
        recognizer(engine="reference").transcribe(clip("door"), beam_size=2)
