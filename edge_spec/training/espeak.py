"""eSpeak NG's pronunciations, in the shared phonemes. They only label training data."""

import re
import unicodedata
from functools import cache

from piper.phonemize_espeak import EspeakPhonemizer

from edge_spec.text.phonemes import PHONEMES

# Each group's first is the shared phoneme, or phonemes, for the others.
_GROUPS = (
    "ä aɪ ɑɪ, å aʊ ʌʊ ɑʊ, ö ɔɪ ɔø ɔʏ, e eɪ, o oʊ, č tʃ tɕ ʈʂ, ǰ dʒ dʑ ɖʐ ɟ, ã ɑ̃ ã ɐ̃, "
    "ẽ ɛ̃ œ̃ ẽ, õ ɔ̃ õ, x ç χ ɧ ɣ, ɑ a ɒ, ə ɐ ʌ ɜ ɵ ɯ, ɪ ɨ ᵻ, y ʏ ʉ ɥ, ø œ, g ɡ, b β, k q c, "
    "r ɾ ʁ ʀ, l ɫ ɭ, nj ɲ, n ɳ, m ɱ, j ʝ ʎ, ʃ ɕ ʂ, ʒ ʑ ʐ, t ʈ, d ɖ, v ʋ, h ɦ"
)
# Sounds that only vary with their neighbours there, where a word's spelling must stay the same.
_OWN = {"es": "g ɣ, d ð", "ca": "g ɣ, d ð"}
_OTHER_LANGUAGE = re.compile(r"\(\w+(-\w+)?\)")


@cache
def pronounced(text: str, language: str) -> str:
    """With a space between words."""
    clauses = _espeak().phonemize("en-us" if language == "en" else language, text)
    ipa = _OTHER_LANGUAGE.sub("", " ".join(map("".join, clauses)))
    table, pattern = _table(language)
    sounds = (table[each] for each in pattern.findall(unicodedata.normalize("NFD", ipa)))
    return " ".join(re.sub(r"(.)\1+", r"\1", "".join(sounds)).split())


@cache
def _table(language: str) -> tuple[dict[str, str], re.Pattern[str]]:
    table = {each: each for each in " " + PHONEMES[1:]}
    for group in filter(None, f"{_GROUPS}, {_OWN.get(language, '')}".split(", ")):
        shared, *others = group.split()
        table |= {unicodedata.normalize("NFD", each): shared for each in others}
    return table, re.compile("|".join(sorted(table, key=len, reverse=True)))


_espeak = cache(EspeakPhonemizer)
