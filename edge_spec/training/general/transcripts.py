"""Clips as words, each with the pronunciation that was heard and the moment at which it ends."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import Clip
from edge_spec.drafting.general_head import GeneralHead, log_softmax
from edge_spec.drafting.symbol_search import Aligned, Aligner
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.text.lexicon import Spellings, has_phonemes, lexicon
from edge_spec.text.phonemes import PHONEMES
from edge_spec.whisper.mel import SAMPLES_PER_ROW

_LONGEST = 25 * SAMPLE_RATE  # so that a slower take still fits the window
Pronounce = Callable[[str, str], str]  # a word's phonemes, in a language that has no lexicon


class Transcript(NamedTuple):
    path: Path
    decoded: Path  # its samples, since decoding them for every take would add half to the time
    language: str
    words: list[str]
    sounds: list[Spellings]  # in phonemes, for each word. Empty if they are not known
    cuts: list[
        int
    ]  # in samples: the start, between each two words, and the end. Empty if unaligned

    @property
    def samples(self) -> np.ndarray:
        return np.load(self.decoded).astype(np.float32)


def transcript_of(
    clip: Clip, decoded: Path, pipeline: Pipeline, pronounce: Pronounce | None
) -> Transcript | None:
    """The model transcribes a clip that has no text. None if it has no words, or is too long."""
    if not SAMPLE_RATE // 10 <= len(samples := read_samples(clip.path)) <= _LONGEST:
        return None
    np.save(decoded, samples.astype(np.float16))
    language = clip.language and pipeline.tokenizer.language_code(clip.language)
    language, text = language or pipeline.request.language, clip.text
    if not text or not language:
        heard = pipeline.recognize(samples, Request(language)).transcript
        language, text = heard.language or "en", text or heard.text
    own, sounds = lexicon(language), list[Spellings]()
    words = [word for word in text.split() if own.usual(word)]
    if has_phonemes(language):
        sounds = own.of_sentence(" ".join(words))
    elif pronounce:
        sounds = [(pronounce(word, language).replace(" ", ""),) for word in words]
    is_usable = words and all(map(all, sounds))
    return Transcript(clip.path, decoded, language, words, sounds, []) if is_usable else None


def aligned(
    transcript: Transcript, pipeline: Pipeline, head: GeneralHead, aligner: Aligner
) -> Transcript | None:
    """With one pronunciation of each word. None if the text is too long for the clip."""
    samples, by_letters = transcript.samples, lexicon(transcript.language, False)
    logits = head.logits(pipeline.engine.encode(samples, fold=True).audio_rows)
    if transcript.sounds:
        path = aligner.align(log_softmax(logits.phonemes), transcript.sounds, PHONEMES)
    else:
        spellings = by_letters.of_words(transcript.words)
        path = aligner.align(log_softmax(logits.letters), spellings, by_letters.symbols)
    if not path:
        return None
    said = [""] * len(transcript.sounds)
    for frame in np.flatnonzero(np.diff(path.places, prepend=0)) if said else ():
        said[path.words[frame]] += PHONEMES[path.classes[frame]]
    return transcript._replace(sounds=[(each,) for each in said], cuts=cuts_of(path, samples))


def cuts_of(path: Aligned, samples: np.ndarray) -> list[int]:
    """The start, the quietest moment between each two words, and the end."""
    powers, frames = step_powers(samples), np.flatnonzero(path.classes)
    steps = ((frames + 0.5) * SAMPLES_PER_ROW // STEP).astype(int).clip(max=len(powers) - 1)
    gaps = (steps[at : at + 2] for at in np.flatnonzero(np.diff(path.words[frames])))
    quietest = [int(first + powers[first : last + 1].argmin()) * STEP for first, last in gaps]
    return [0, *quietest, len(samples)]
