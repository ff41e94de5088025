"""Synthetic training speech from a map's sentences, for a domain without recordings."""

import math
from collections.abc import Sequence

import numpy as np
from tqdm import trange

from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.errors import EdgeSpecError
from edge_spec.training.augmentation import at_pace, in_a_room
from edge_spec.training.domain.labelling import LONGEST_SECONDS, Example, Labeller
from edge_spec.training.speaker import VOICES, Speaker

_TAKES = 2  # clips from each synthesis, which is the slow part


def synthesise(
    labeller: Labeller, count: int, voices: Sequence[str] | None, seed: int
) -> list[Example]:
    if not voices and labeller.language != "en":
        raise EdgeSpecError(
            f"The default voices speak English. Give --voice a Piper voice for {labeller.language}."
        )
    random = np.random.default_rng(seed)
    sentences = list(labeller.map.sentences())
    if not sentences:
        raise EdgeSpecError("This map keeps no sentences to speak. Build it from plain text.")
    random.shuffle(sentences)
    speakers = [Speaker(voice, vary=False) for voice in voices or VOICES]  # Piper takes no seed
    examples: list[Example] = []
    for index in trange(math.ceil(count / _TAKES), desc="Synthesising", leave=False, mininterval=1):
        repetition, place = divmod(index, len(sentences))
        speaker = speakers[(repetition + place) % len(speakers)]
        speech = speaker.say(sentences[place], random.uniform(0.8, 1.25))
        for _ in range(min(_TAKES, count - index * _TAKES)):
            samples = in_a_room(at_pace(np.pad(speech, SAMPLE_RATE // 4), random)[0], random)
            if len(samples) <= LONGEST_SECONDS * SAMPLE_RATE:
                examples.append(labeller.example(samples, sentences[place], "synthetic"))
    return examples
