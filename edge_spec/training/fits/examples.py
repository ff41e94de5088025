"""The examples that the verdict is fitted on: a recording, a grammar, and what was meant.

SHARES says how often each source is drawn.
"""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from random import Random
from string import ascii_uppercase, digits
from typing import Any, NamedTuple

import numpy as np
import yaml

from edge_spec.audio.loudness import STEP, decibels, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.commands.utterance import Utterance
from edge_spec.grammar.network import Network
from edge_spec.grammar.sources import load_document
from edge_spec.text.numbers import spellings
from edge_spec.text.spoken import NATO
from edge_spec.training.augmentation import (
    Surroundings,
    at_pace,
    clipped,
    in_a_room,
    whispered,
    with_lost_blocks,
)
from edge_spec.training.fits.grammars import MEANT, MISSES, Grammars, Made, document
from edge_spec.training.fits.phrases import Phrase, Recorded, recorded_abroad
from edge_spec.training.fits.wording import minimal_pairs, worded
from edge_spec.training.texts import home_sentences, plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

SHARES = {"learners": 11, "readers": 10, "words": 11, "digits": 4, "orders": 13, "cut": 4}
SHARES |= {"codes": 6, "requests": 4, "pairs": 7, "jargon": 5, "names": 2, "numbers": 6}
SHARES |= {"labels": 2, "statements": 4, "questions": 2, "languages": 5, "abroad": 5}
SHARES |= {"wording": 12, "sounds": 4, "wildcards": 14}
# Whether each is a command, in turn. A device hears more commands than near misses.
_TURNS = {"train": (True, False, True, False, True), "dev": (True, False)}
DIGITS = [spellings(digit, "en")[0] for digit in range(10)]
_LANGUAGES = ("de", "es", "fr", "it", "nl", "ru")
_ROOM_SHARE, _TALKER_SHARE, _TIGHT_SHARE, _NARROW_SHARE = 0.45, 0.05, 0.12, 0.08
_WHISPERED_SHARE, _CLIPPED_SHARE, _LOSSY_SHARE = 0.02, 0.04, 0.04
_DECIMAL_SHARE, _ALPHABET_SHARE = 0.25, 0.5  # of numbers, and of codes with letters
_QUESTION = re.compile(r"(what|who|where|when|how|why|which|is|are|do|does|did|can|will)\b")
_SYMBOLS = digits, ascii_uppercase, ascii_uppercase + digits
_CARRIERS = ("{}", "set it to {}", "wait {} minutes", "make it {} please", "go to number {}")


class Example(NamedTuple):
    source: str
    kind: str
    text: str
    samples: np.ndarray  # float16
    document: dict[str, Any]
    slots: dict[str, Any] | None  # of the intent MEANT; None if nothing should happen


class Examples:
    def __init__(self, data: Path, split: str, seed: int) -> None:
        self._random = random = Random(f"{split} {seed}")
        self._noise, self._data = np.random.default_rng(random.getrandbits(32)), data
        self._recorded = recorded = Recorded(data, split, random)
        self._voices = Voices(random, (0.5, 0.4), *VOICES_OF[split])
        self._talk = [read_samples(clip.path) for clip in random.sample(recorded.read, 40)]
        self._requests = [
            line.lower() for line in plain_lines(data / "text" / f"slurp-{split}.txt")
        ]
        self._requests = [line for line in self._requests if 1 < len(line.split()) < 9]
        read = [clip.row["text"] for clip in find_clips(data / "speech" / f"{split}.jsonl")]
        self._english = Grammars("en", read + self._requests[: len(read)], random)
        self._jargon = _jargon(data, split)
        self._turns = _TURNS[split]
        self._sentences = {code: home_sentences(code, random) for code in _LANGUAGES}
        self._others = {code: Grammars(code, self._sentences[code], random) for code in _LANGUAGES}
        words = find_clips(data / "words" / f"{split}.jsonl")
        self._control_words = sorted({clip.row["text"] for clip in words})
        # The orders have one grammar, so they are not in both splits.
        self._shares = SHARES | ({} if split == "train" else {"orders": 0})
        self._coffee = find_clips(data / "coffee" / "train.jsonl")
        self._surroundings = Surroundings.of(data, split)
        self._pairs = minimal_pairs([*self._requests, *self._jargon, *home_sentences("en", random)])
        self._abroad, known = recorded_abroad(data, split), recorded_abroad(data, "train")
        for code in sorted({phrase.language for phrase, _ in known} - self._others.keys()):
            texts = [phrase.text for phrase, _ in known if phrase.language == code]
            self._others[code] = Grammars(code, texts, random)

    def __iter__(self) -> Iterator[Example]:
        for is_command in cycle(self._turns):
            (source,) = self._random.choices(list(self._shares), list(self._shares.values()))
            phrase, made = getattr(self, f"_{source}_example")(is_command)
            while made.kind in (*MISSES, "late") and not is_command and _matches(made, phrase):
                phrase, made = getattr(self, f"_{source}_example")(False)
            samples = self._recorded_anew(phrase.samples, made.kind)
            for damaged, share in (clipped, _CLIPPED_SHARE), (with_lost_blocks, _LOSSY_SHARE):
                if self._random.random() < share:
                    samples = damaged(samples, self._noise)
            samples = samples.astype(np.float16)
            yield Example(source, made.kind, phrase.text, samples, made.document, made.slots)

    def _around(self, phrase: Phrase, is_command: bool, peers: Any = ()) -> tuple[Phrase, Made]:
        grammars = self._others.get(phrase.language, self._english)
        make = grammars.command if is_command else grammars.near_miss
        made = make(phrase.text, peers)
        is_open = made.template.startswith("{wild}")
        if is_open and _QUESTION.match(phrase.text):  # see _questions_example
            return self._around(phrase, is_command, peers)
        return phrase, made

    def _learners_example(self, is_command: bool) -> tuple[Phrase, Made]:
        return self._around(next(self._recorded.learners), is_command)

    def _readers_example(self, is_command: bool) -> tuple[Phrase, Made]:
        return self._around(next(self._recorded.readers), is_command)

    def _words_example(self, is_command: bool) -> tuple[Phrase, Made]:
        peers = self._random.sample(self._control_words, self._random.choice([0, 5, 12]))
        return self._around(next(self._recorded.words), is_command, peers)

    def _digits_example(self, is_command: bool) -> tuple[Phrase, Made]:
        return self._around(next(self._recorded.single_digits), is_command, DIGITS)

    def _requests_example(self, is_command: bool) -> tuple[Phrase, Made]:
        return self._around(self._said(self._random.choice(self._requests)), is_command)

    def _pairs_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """A near miss that is as natural a sentence as the command."""
        text, at, values = self._random.choice(self._pairs)
        return self._said(text), self._english.among(text, at, values, is_command)

    def _wording_example(self, is_command: bool) -> tuple[Phrase, Made]:
        texts = self._random.choice([self._requests, self._requests, self._jargon])
        said, made = worded(texts, self._english, is_command, self._random)
        return self._said(said), made

    def _wildcards_example(self, _: bool) -> tuple[Phrase, Made]:
        """It goes wrong wherever the free words are misheard, so it needs no near miss."""
        while True:
            texts = self._random.choice([self._requests, self._requests, self._jargon, None])
            read = None if texts else next(self._recorded.readers)
            text = read.text if read else self._random.choice(texts or [])
            made = self._english.with_wildcard(text) if text.count(" ") > 1 else None
            if made and not made.template.startswith("{wild}"):
                return read or self._said(text), made

    def _sounds_example(self, _: bool) -> tuple[Phrase, Made]:
        """Nobody speaks."""
        words = self._random.sample(self._control_words, 12)
        sound = self._surroundings.sound(self._random.randrange(1, 3) * SAMPLE_RATE, self._noise)
        made = document("en", "{value}", value={"values": words})
        return Phrase(sound, "", "sounds"), Made("sound", made, None)

    def _abroad_example(self, is_command: bool) -> tuple[Phrase, Made]:
        phrase, path = self._random.choice(self._abroad)
        return self._around(phrase._replace(samples=read_samples(path)), is_command)

    def _languages_example(self, is_command: bool) -> tuple[Phrase, Made]:
        language = self._random.choice(_LANGUAGES)
        text = self._random.choice(self._sentences[language])
        return self._around(self._said(text, language), is_command)

    def _names_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """A name that no dictionary has, made of the halves of two words."""
        first, second = self._random.sample([w for w in self._english.words if len(w) > 4], 2)
        name, words = first[:4] + second[-4:], self._random.choice(self._requests).split()
        phrase = self._said(" ".join([*words[:3], name]))
        while True:  # until the name is the word that is listed, or changed
            made = self._around(phrase, is_command)[1]
            if made.template.endswith("{value}"):
                return phrase, made

    def _jargon_example(self, is_command: bool) -> tuple[Phrase, Made]:
        return self._around(self._said(self._random.choice(self._jargon)), is_command)

    def _labels_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """One of several things that are named by letters."""
        said, *others = self._random.sample(ascii_uppercase, self._random.randint(3, 9))
        sentence = " ".join(self._random.choice(self._jargon).split()[:3])
        made = document("en", sentence + " {value}", value={"values": others + [said] * is_command})
        slots = {"value": said} if is_command else None
        return self._said(f"{sentence} {said}"), Made("label", made, slots)

    def _statements_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """An order, or the same words about what has been done. Speakers drop a final "d" before
        a consonant, so "turned the" is a homophone of "turn the", and a vowel must follow."""
        while True:
            verb, rest = self._random.choice(self._requests).split(" ", 1)
            done = verb.removesuffix("e") + "ed"
            if done in self._english.words and verb != "please" and rest[0] in "aeio":
                break
        made = document("en", f"{verb} {rest}")
        phrase = self._said(f"{verb if is_command else done} {rest}")
        return phrase, Made("statement", made, {} if is_command else None)

    def _questions_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """A question that only ends as a command does is no command."""
        if is_command:
            return self._requests_example(is_command)
        asked = [text for text in self._requests if _QUESTION.match(text) and text.count(" ") > 3]
        text = self._random.choice(asked)
        ending = " ".join(text.split()[-self._random.randint(2, 3) :])
        made = document("en", f"{{wild}} {ending}", wild={"wildcard": True})
        return self._said(text, mark="?"), Made("question", made, None)

    def _numbers_example(self, is_command: bool) -> tuple[Phrase, Made]:
        random, carrier = self._random, self._random.choice([*_CARRIERS, self._carrier()])
        unit = random.randint(3, 9)
        number, twin = random.sample([10 + unit, 10 * unit], 2)
        if random.random() < 0.6:
            number = random.randrange(random.choice([10, 100, 100, 300]))
            twin = number // 10 * 10 + (number + random.randint(1, 9)) % 10
        if is_command and random.random() < _DECIMAL_SHARE:
            number, tenths = number % 100, random.randint(1, 9)
            scale = {"range": {"from": 0, "to": 100, "fractions": "tenths"}}
            said = f"{spellings(number, 'en')[0]} point {DIGITS[tenths]}"
            made = document("en", carrier.format("{value}"), value=scale)
            slots = {"value": float(f"{number}.{tenths}")}
            return self._said(carrier.format(said)), Made("decimal", made, slots)
        values = sorted({twin, *random.sample(range(300), 20)} - {number})
        body = {"range": {"from": 0, "to": 300}} if is_command else {"values": values}
        made = document("en", carrier.format("{value}"), value=body)
        phrase = self._said(carrier.format(spellings(number, "en")[0]))
        return phrase, Made("number", made, {"value": number} if is_command else None)

    def _codes_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """A near miss has a character too many or too few for its pattern, or is words."""
        random, symbols = self._random, self._random.choice([digits, *_SYMBOLS])
        carrier = "{}"
        if symbols == digits and random.random() < 0.4:
            phrase = next(self._recorded.digits)
            code = "".join(str(DIGITS.index(word)) for word in phrase.text.split())
        else:
            code = "".join(random.choices(random.sample(symbols, 4), k=random.randint(3, 7)))
            if symbols == _SYMBOLS[-1]:
                code = "".join(random.choices(ascii_uppercase, k=2) + random.choices(digits, k=3))
            names = dict(zip(digits, DIGITS, strict=True))
            if random.random() < _ALPHABET_SHARE:
                names |= {word[0].upper(): word.partition("|")[0] for word in NATO.split()}
            said = [names.get(each, each) for each in code]
            between = ", " if any(len(each) == 1 for each in said) else " "
            carrier = random.choice([carrier, self._carrier()])
            phrase = self._said(carrier.format(between.join(said)))
        lengths = "2,12" if is_command else str(len(code) + random.choice([-1, 1]))
        if not is_command and random.random() < 0.3:
            phrase, lengths = next(self._recorded.learners), "2,12"
        pattern = f"[{symbols}]{{{lengths}}}"
        made = document("en", carrier.format("{value}"), value={"code": pattern})
        return phrase, Made("code", made, {"value": code} if is_command else None)

    def _orders_example(self, is_command: bool) -> tuple[Phrase, Made]:
        clip = self._random.choice(self._coffee)
        made = yaml.safe_load((self._data / "coffee" / "grammar.yaml").read_bytes())
        (made["intents"][MEANT],) = [made["intents"].pop(name) for name in list(made["intents"])]
        if not is_command:
            values = made["lists"][slot := self._random.choice(sorted(clip.row["slots"]))]["values"]
            values.remove(clip.row["slots"][slot])
        phrase = Phrase(read_samples(clip.path), " ".join(clip.row["slots"].values()), "orders")
        return phrase, Made("order", made, clip.row["slots"] if is_command else None)

    def _cut_example(self, is_command: bool) -> tuple[Phrase, Made]:
        """A recording that starts late, or one that only seems to."""
        random, recorded = self._random, self._recorded
        phrases = random.choice([recorded.learners, recorded.readers])
        phrase = next(each for each in phrases if each.text.count(" ") > 1)
        words, bounds = phrase.text.split(), recorded.boundaries(phrase)
        inside = random.randrange(SAMPLE_RATE // 12)
        kinds = ["lost start", "lost start", "tight", "padded", "late"] if is_command else ["late"]
        kind = random.choice(kinds)
        if kind == "lost start":
            phrase = phrase._replace(samples=phrase.samples[max(bounds[1] - inside, 0) :])
            return phrase, Made(kind, document("en", phrase.text, [" ".join(words[1:])]), {})
        if kind == "late":
            phrase = phrase._replace(samples=_tight(phrase.samples, 20)[inside:])
        if not is_command:
            return phrase, self._around(phrase, is_command)[1]._replace(kind=kind)
        word = random.choice([each for each in self._english.words[:300] if len(each) < 6])
        longer = [f"{word} {phrase.text}"]
        return phrase, Made(kind, document("en", phrase.text, longer), {})

    def _carrier(self) -> str:
        words = self._random.choice(self._jargon).split()
        return " ".join([*words[:3], "{}", *words[3:]])

    def _said(self, text: str, language: str = "en", mark: str = "") -> Phrase:
        return Phrase(self._voices.say(text + mark, language), text, "synthetic", language)

    def _recorded_anew(self, samples: np.ndarray, kind: str) -> np.ndarray:
        """At another pace, in another room, and with more or less silence around it."""
        random, noise = self._random, self._noise
        samples = at_pace(samples, noise)[0]
        if random.random() < _WHISPERED_SHARE:
            samples = whispered(samples, noise)
        before, after = (random.randrange(SAMPLE_RATE // 10, SAMPLE_RATE // 2) for _ in range(2))
        if kind in ("lost start", "late"):
            before = 0
        elif kind == "tight" or random.random() < _TIGHT_SHARE:
            samples, before, after = _tight(samples, random.uniform(25, 40)), 0, 0
        samples, draw = np.pad(samples, (before, after)), random.random()
        if draw < _ROOM_SHARE:
            return in_a_room(samples, noise, self._talk, self._surroundings)
        if draw < _ROOM_SHARE + _TALKER_SHARE:
            talk = np.resize(np.roll(random.choice(self._talk), -SAMPLE_RATE), len(samples))
            return samples + talk * samples.std() / talk.std() / 10 ** random.uniform(0.5, 1)
        if draw > 1 - _NARROW_SHARE:  # as if it had been recorded at 8 kHz
            return read_samples(read_samples(samples, 2 * SAMPLE_RATE), SAMPLE_RATE // 2)
        return samples


def _matches(made: Made, phrase: Phrase) -> bool:
    """Some other sentence of a near miss's grammar may fit by chance, or without a filler."""
    network = Network(load_document([made.document], None))
    words = [f" {word}" for word in phrase.text.split()]
    ways = Utterance(words, network.speech, network.parse).paths().whole
    return any(network.match("".join(words[at] for at in each.words).strip()) for each in ways)


def _tight(samples: np.ndarray, below: float) -> np.ndarray:
    """From the first to the last moment that is less than `below` dB under the loudest."""
    levels = decibels(step_powers(samples))
    first, last = np.flatnonzero(levels > levels.max() - below)[[0, -1]]
    return samples[first * STEP : (last + 1) * STEP]


def _jargon(data: Path, split: str) -> list[str]:
    """Work orders and requests with titles, whose words Whisper does not expect."""
    orders = plain_lines(data / "text" / "maintie.txt")[split == "dev" :: 2]
    requests = plain_lines(data / "text" / f"snips-{split}.txt")[: len(orders)]
    return [line.lower() for line in orders + requests if 1 < len(line.split()) < 10]
