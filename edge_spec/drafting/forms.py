"""The ways in which Whisper may write a corpus's sentence, or a word of it."""

import re
from functools import cached_property, lru_cache

from edge_spec.drafting.predictor import ENGLISH_QUESTION
from edge_spec.text.numbers import spellings
from edge_spec.text.words import UNSPACED_CHARACTER, capitalised
from edge_spec.whisper.tokenizer import Tokenizer

# What Whisper writes for a word that follows a number.
ENGLISH_ALIASES = {"%": "percent", "°": "degrees", "oz": "ounce"}
_MARKS = ".?!。？！"
_LARGEST_SPELLED = 1000


class Forms:
    """Weights are relative: the likeliest form counts as one occurrence, and others as a share."""

    def __init__(self, tokenizer: Tokenizer, language: str | None, patterns: list[str]) -> None:
        self.encode = lru_cache(1 << 16)(tokenizer.encode)
        self._language = language or "en"
        self.english = self._language == "en"
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def sentence(self, line: str) -> tuple[str, str]:
        """A line without its final mark and not in all capitals, and that mark or a likely one."""
        if line.isupper():
            line = self._lowered(line)
        text = line.rstrip(_MARKS + " ,;")
        if line[-1] in _MARKS:
            return text, line[-1]
        if not line.isascii() and self._language != "th" and UNSPACED_CHARACTER.match(line[-1]):
            return text, "？" if line[-1] in "吗嗎呢か" else "。"
        return text, "?" if self.english and ENGLISH_QUESTION.match(line) else "."

    def _lowered(self, line: str) -> str:
        words = line.split()
        spelling = any(len(word) == 1 and word.isalpha() and word not in "AI" for word in words)

        def stays(word: str) -> bool:
            if len(word) == 1:
                return spelling or word == "I"
            return any(map(str.isdigit, word)) or any(p.fullmatch(word) for p in self._patterns)

        return " ".join(word if stays(word) else word.lower() for word in words)

    def spellings(self, text: str, first: bool) -> dict[str, float]:
        """Forms of a word or phrase. The one that the context is read from comes first."""
        forms = {text: 1.0}
        if self.english and re.match(r"i($|')", text):
            forms = {capitalised(text): 1.0}
        elif text.isalpha() or " " in text:
            for other in (text.lower(), capitalised(text), text.upper()):
                if other != text and (share := self._case_share(text, other)):
                    forms[other] = share
            if text.istitle() and forms.get(text.lower()) == 1:
                forms[text] = 0.25  # "Kitchen" in a list of rooms is "kitchen" to Whisper
        forms |= self._numbers(text)
        if not first:
            return forms
        opening = {capitalised(form): share for form, share in reversed(forms.items())}
        return {capitalised(text): 1.0} | {text: 0.0625} | opening | {capitalised(text): 1.0}

    def _case_share(self, text: str, other: str) -> float:
        """The tokenizer knows how a word is usually written: in fewer and earlier tokens."""
        ours, theirs = self.encode(f" {text}"), self.encode(f" {other}")
        if (len(theirs), max(theirs)) < (len(ours), max(ours)):
            return 1.0 if other.islower() else 0.875 if len(theirs) == 1 else 0.5
        if other.islower():
            return 0.25
        return 0.25 if 1 < len(ours) == len(theirs) and not other.isupper() else 0.0

    def _numbers(self, text: str) -> dict[str, float]:
        """A number as digits and as words. Whisper prefers words below ten, and digits above."""
        if digits := re.fullmatch(r"(\d{1,4})(%?)", text):
            value = int(digits[1])
            if value not in self._spelled:
                return {}
            unit = " percent" if digits[2] and self.english else digits[2]
            return {self._spelled[value][0] + unit: 1.0 if value < 10 else 0.125}
        found = self._values.get(_joined(text))
        if found is None:
            return {}
        return {str(found): 0.5} if found < 10 else {text: 0.25, str(found): 1.0}

    @cached_property
    def _spelled(self) -> dict[int, list[str]]:
        every = ((n, spellings(n, self._language)) for n in range(_LARGEST_SPELLED + 1))
        return {n: forms for n, forms in every if forms}  # some languages have digits only

    @cached_property
    def _values(self) -> dict[str, int]:
        return {_joined(form): n for n, forms in self._spelled.items() for form in forms}

    def number_words(self) -> list[str]:
        """The words that end a number. Those that only join its parts, such as "and", do not."""
        forms = (form.casefold() for forms in self._spelled.values() for form in forms)
        last = (re.split("[ -]", form)[-1] for form in forms)
        return sorted({word[-1] if UNSPACED_CHARACTER.match(word) else word for word in last})


def _joined(text: str) -> str:
    return text.casefold().replace(" ", "").replace("-", "")
