"""Pronunciations from eSpeak NG, and how far apart two of them sound."""

import re
from collections.abc import Callable
from functools import cache

from edge_spec.errors import EdgeSpecError
from edge_spec.text.languages import family, normal_tag

_VOICES = {"en": "en-us", "zh": "cmn", "no": "nb"}
_UNHEARD = re.compile(r"\(\w+(-\w+)?\)|[\W\dˈˌːʲʰ_]")  # stress, length, and a change of language
_DIPHTHONGS = {"eɪ": "e", "oʊ": "o", "aɪ": "ä", "aʊ": "å", "ɔɪ": "ö", "tʃ": "č", "dʒ": "ǰ"}
_VOWELS = "aeiouyæɐɑɒɔəɚɛɜɪʊʌᵻɨøœʏäåö"
_ALIKE = "pb tdɾ kɡ fvθð szθ ʃʒčǰ mnŋ lɹwr ptkʔ bdɡ iɪᵻe eɛæ aɑɐʌɔɒæä oɔʊuå əɐʌɪᵻɚɜ".split()
_FAINT = "ptkbdɡnmŋhfθvðəɪ"  # easily lost, or heard where they are not


def pronouncer(language: str) -> Callable[[str], str]:
    """One character for each phoneme."""
    try:
        from piper.phonemize_espeak import EspeakPhonemizer
    except ImportError as error:
        raise EdgeSpecError(
            'Pronunciations need the tts extra. In a clone, run: pip install ".[tts]"'
        ) from error
    espeak = EspeakPhonemizer()
    voice = (
        "pt-br"
        if normal_tag(language) == "pt-br"
        else _VOICES.get(family(language), family(language))
    )

    @cache
    def word(text: str) -> str:
        try:
            sounds = "".join(each for clause in espeak.phonemize(voice, text) for each in clause)
        except RuntimeError as error:
            raise EdgeSpecError(f"eSpeak NG cannot pronounce the language '{language}'.") from error
        sounds = _UNHEARD.sub("", sounds)
        return re.sub("|".join(_DIPHTHONGS), lambda pair: _DIPHTHONGS[pair[0]], sounds)

    return lambda text: "".join(map(word, text.split()))


def distance(one: str, other: str) -> float:
    """In phonemes. One that is alike or faint counts half, as does the start, which a recording
    that begins late loses."""
    shorter, longer = sorted([one, other], key=len)
    row = [0.0]
    for sound in longer:
        row.append(row[-1] + _loss(sound) / (2 if len(row) <= 3 <= len(shorter) else 1))
    for own in shorter:
        above, row = row, [row[0] + _loss(own)]
        for n, sound in enumerate(longer):
            row.append(
                min(
                    above[n] + _change(own, sound), above[n + 1] + _loss(own), row[n] + _loss(sound)
                )
            )
    return row[-1]


def _loss(sound: str) -> float:
    return 0.5 if sound in _FAINT else 1.0


@cache
def _change(one: str, other: str) -> float:
    if one == other:
        return 0.0
    if any(one in group and other in group for group in _ALIKE):
        return 0.5
    return 0.8 if (one in _VOWELS) == (other in _VOWELS) else 1.5
