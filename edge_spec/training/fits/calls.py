"""Wake phrases of many kinds, said by real and synthetic voices, and speech that is not them."""

from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.text.phonemes import VOWELS
from edge_spec.training.augmentation import Surroundings, at_pace, in_a_room
from edge_spec.training.fits.grammars import Grammars
from edge_spec.training.fits.phrases import Recorded
from edge_spec.training.texts import plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

_GREETINGS = ("hey", "hey", "okay", "hello", "hi", "")
_ONSETS, _VOWELS = "b br d f g j k kr l m n p r s sh t tr v z".split(), "a e i o u ee ay".split()
_ENDINGS = "s es ed er ing y ish ly".split(), "s s d n l t nder na sh ly".split()  # after a vowel
_SYLLABLES = range(2, 6)
_SOUNDS_APART = (1, 2, 3)  # up to about a syllable


class Calls:
    def __init__(self, data: Path, split: str, seed: int) -> None:
        self._random = random = Random(f"wake {split} {seed}")
        self._noise = np.random.default_rng(random.getrandbits(32))
        self._recorded = Recorded(data, split, random)
        self._voices = Voices(random, (0.5, 0.45), *VOICES_OF[split])
        self._talk = [read_samples(clip.path) for clip in random.sample(self._recorded.read, 40)]
        self._surroundings = Surroundings.of(data, split)
        self._lines = [line.lower() for line in plain_lines(data / "text" / f"snips-{split}.txt")]
        self._english = Grammars("en", self._lines, random)
        self._words = [word for word in self._english.words[200:] if 3 < len(word) < 9]
        self._sounds = [self._english.phonemes(word) for word in self._words]

    def phrase(self) -> str:
        """A greeting with a word or a made-up name, or two words."""
        random = self._random
        while True:
            name = random.choice([random.choice(self._words), self._name()])
            first = random.choice([random.choice(_GREETINGS), random.choice(self._words)])
            if self._syllables(text := f"{first} {name}".strip()) in _SYLLABLES:
                return text

    def call(self) -> tuple[str, np.ndarray]:
        """A phrase and its sound. A third are followed by more words in the same breath."""
        random, recorded = self._random, self._recorded
        goes_on = random.random() < 1 / 3
        if random.random() < 0.5:
            rest = f", {random.choice(self._lines)[:25]}" * goes_on
            return (text := self.phrase()), self._voices.say(text + rest)
        for phrase in random.choice([recorded.readers, recorded.readers, recorded.learners]):
            words = phrase.text.split()
            text = " ".join(words[: 2 if goes_on else None])
            if self._syllables(text) in _SYLLABLES and len(text.split()) < 4 and len(text) > 5:
                return text, phrase.samples[: 3 * SAMPLE_RATE]
        raise AssertionError("the recordings are endless")

    def similar(self) -> tuple[str, np.ndarray]:
        """A phrase, and the sound of one that differs from it by a syllable."""
        while True:
            syllables = [self._syllable() for _ in range(self._random.randint(2, 3))]
            greeting, other = self._random.choice(_GREETINGS[:-1]), list(syllables)
            other[self._random.randrange(len(other))] = self._syllable()
            text, said = (f"{greeting} {''.join(each)}" for each in (syllables, other))
            if self._english.phonemes(text) != self._english.phonemes(said):
                return text, self._voices.say(said)

    def near_word(self) -> tuple[str, np.ndarray]:
        """A call, and a phrase in which a word that sounds alike replaces its longest.

        Without these, the fit would learn that only made-up names can be the wrong phrase.
        """
        while True:
            said, samples = self.call()
            word = max(said.split(), key=len)
            sounds = self._english.phonemes(word)
            distances = [Levenshtein.distance(sounds, each) for each in self._sounds]
            near = [w for w, n in zip(self._words, distances, strict=True) if n in _SOUNDS_APART]
            if near:
                return said.replace(word, self._random.choice(near), 1), samples

    def longer(self) -> tuple[str, np.ndarray]:
        """A phrase, and the sound of one whose last word goes on. Some have an article too."""
        random, text = self._random, self.phrase()
        article = random.choice(["the ", "a ", "", "", ""]) * (" " not in text)
        rest = random.choice(["", f", {random.choice(self._lines)[:25]}"])
        ending = random.choice(_ENDINGS[text[-1] in "aeiouy"])
        if self._english.phonemes(text + ending) == self._english.phonemes(text):
            return self.longer()
        return text, self._voices.say(article + text + ending + rest)

    def talk(self) -> tuple[str, np.ndarray]:
        """A sentence of a native speaker, or a few of a learner's words."""
        if self._random.random() < 0.75:
            phrase = next(self._recorded.learners)
            return phrase.text, phrase.samples
        clip = self._random.choice(self._recorded.read)
        return clip.row["text"], read_samples(clip.path)

    def in_a_room(self, samples: np.ndarray) -> np.ndarray:
        samples = np.pad(at_pace(samples, self._noise)[0], (SAMPLE_RATE // 2, SAMPLE_RATE * 3 // 4))
        is_noisy = self._random.random() < 0.5
        if not is_noisy:
            return samples.astype("f")
        return in_a_room(samples, self._noise, self._talk, self._surroundings)

    def _name(self) -> str:
        syllables = [self._syllable() for _ in range(self._random.randint(2, 3))]
        return "".join(syllables) + self._random.choice(["", "", "n", "s", "x", "l"])

    def _syllable(self) -> str:
        return self._random.choice(_ONSETS) + self._random.choice(_VOWELS)

    def _syllables(self, text: str) -> int:
        sounds = self._english.phonemes(text)
        is_vowel = [each in VOWELS for each in sounds]
        return sum(now and not was for was, now in zip([False, *is_vowel], is_vowel, strict=False))
