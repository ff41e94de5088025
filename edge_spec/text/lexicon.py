"""From a written word to its spellings in a head's symbols: phonemes, or else letters."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise, product

from anyascii import anyascii

from edge_spec.text.languages import family
from edge_spec.text.letters import LETTERS, in_letters
from edge_spec.text.numbers import LINKS, ordinals, spellings
from edge_spec.text.phonemes import PHONEMES, VOWELS
from edge_spec.text.pronouncing import FOLDER, Pronouncer
from edge_spec.text.shorthand import PRICE
from edge_spec.text.spoken import speech

Spellings = tuple[str, ...]  # of one word, the usual one first. A word that is not said has none
Reading = tuple[str, ...]  # plain words in lower case. "b." is the name of a letter

_MOST_WAYS, _MOST_KEPT = 12, 20_000  # spellings of a word, and words that are remembered
_LONGEST_NUMBER, _LONGEST_CODE = 9, 24
_PLAIN = re.compile(r"[A-Z]?[a-z]{2,}")
_PARTS = re.compile(
    r"(?<![\w-])-?(?:\d+|(?<!\.)(?=\.\d))(?:[.,]\d+)*|(?:(?<=[A-Z])\.)?\d+(?:\.\d+)*|[%°&+$€£¢]"
    r"|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*(?:'[^\W\d_]*)?|'[^\W\d_]+"
)
_MEASURE = re.compile(r"(-?\d+(?:[.,]\d+)*)?-?([A-Za-z]+)")  # or an ordinal
_WEAK_END = re.compile(rf"(?<=.[^{VOWELS}ɹl])[td]$")


class Lexicon:
    """In letters. A word is said in its *readings*: "21" as "twenty one", and "TV" as "t. v."."""

    symbols = LETTERS  # by class

    def __init__(self, language: str) -> None:
        self.language, self._speech = language, speech(language)
        self._kept: dict[str, Spellings] = {}

    def of_words(self, words: Sequence[str]) -> list[Spellings]:
        """As each is said with care. A long list is best given in one call."""
        kept = self._kept = self._kept if len(self._kept) < _MOST_KEPT else {}
        readings = {word: self._readings(word) for word in words if word not in kept}
        plain = list({each for own in readings.values() for reading in own for each in reading})
        spelled = dict(zip(plain, self._of_plain(plain), strict=True)) if plain else {}
        new = {word: _joined(own, spelled) for word, own in readings.items()}
        if len(new) < _MOST_KEPT:
            kept |= new
        return [new[word] if word in new else kept[word] for word in words]

    def of_sentence(self, text: str) -> list[Spellings]:
        """For each word that is said, with what it may lose to the next one."""
        words = list(filter(None, self.of_words(text.split())))
        return [
            own if not after or after[0][0] in VOWELS else self.connected(own)
            for own, after in pairwise([*words, ()])
        ]

    def usual(self, text: str) -> str:
        return "".join(own[0] for own in self.of_words(text.split()) if own)

    def name_of(self, letter: str) -> str:
        return "".join(self._of_plain([f"{letter.casefold()}."])[0][:1])

    def connected(self, spellings: Spellings) -> Spellings:
        """With those that it may have before a consonant."""
        return spellings

    def _of_plain(self, words: Sequence[str]) -> list[list[str]]:
        return [[re.sub("[ ']", "", in_letters(anyascii(word), self.language))] for word in words]

    def _readings(self, word: str) -> list[Reading]:
        if _PLAIN.fullmatch(word) and word not in self._speech.units:
            return list(self._of_letters(word, False))
        word = unicodedata.normalize("NFKC", word).replace("’", "'")
        if whole := list(self._of_amount(word.rstrip(".,;:!?"))):
            return whole[:_MOST_WAYS]
        parts = _PARTS.findall(word)
        is_code = len(parts) > 1 and any(map(str.isdecimal, word))
        choices = [
            list(self._of_number(part) if part[-1].isdecimal() else self._of_letters(part, is_code))
            for part in parts
        ]
        return [sum(each, ()) for each in islice(product(*choices), _MOST_WAYS)]

    def _of_letters(self, part: str, is_code: bool) -> Iterator[Reading]:
        word, may_be_spelled = part.casefold(), len(part) == 1 or part.isupper() or is_code
        if word[-1].isalpha() or "'" in word:
            yield (word,)
        if may_be_spelled and word.isalpha() and len(word) <= _LONGEST_CODE:
            yield tuple(f"{letter}." for letter in word)
            if is_code and word.isascii():
                yield tuple(self._speech.code_words[letter][0][0] for letter in word)
        speech = self._speech
        if len(part) > 1 or not part.isalpha() or not speech.is_unit(word):  # "M" is no meter
            others = (each for each in speech.synonyms(word) if not speech.is_unit(each))
            yield from ((each,) for each in others if each.isalpha())

    def _of_amount(self, word: str) -> Iterator[Reading]:
        """A price, an ordinal, or a unit with or without its number. Nothing for other words."""
        speech = self._speech
        if price := PRICE.fullmatch(word):
            yield from self._of_price(price[2] or price[3], price[1] or price[4])
        if not (measure := _MEASURE.fullmatch(word)):
            return
        number, end = measure[1] or "", measure[2]
        if end in speech.units and (number or len(end) > 1):
            names: list[Reading] = [(name,) for name in speech.units[end][:2]]
            names.append(tuple(f"{letter}." for letter in end.lower()))
            sizes = list(self._of_number(number)) if number else [()]
            yield from (size + name for size in sizes for name in names)
        elif number.isdecimal() and len(number) <= _LONGEST_NUMBER and end.islower():
            forms = ordinals(int(number), self.language) if end in speech.ordinal_endings else []
            yield from (_words(each) for each in forms if speech.alphabet.key(each).endswith(end))

    def _of_price(self, amount: str, currency: str) -> Iterator[Reading]:
        units, (whole, cents) = self._speech.units, self._speech.numeral(amount) or (amount, "")
        if currency not in units:
            return
        name = units[currency][-(whole == "1" and not cents.strip("0"))]
        if len(cents) == 2 and int(cents):
            small = "pence" if currency == "£" else units["¢"][0]
            link = _words(LINKS.get(self._speech.family, ""))
            large = units[currency][-(whole == "1")]
            for rest in islice(self._of_number(str(int(cents))), 1):
                yield from [(*rest, small)] * (whole == "0")
                for size in islice(self._of_number(whole), 2 * (whole != "0")):
                    yield (*size, large, *link, *rest, small)
                    yield from ((*size, large, *rest), (*size, large, *rest, small), size + rest)
        yield from ((*size, name) for size in self._of_number(whole if cents == "00" else amount))

    def _of_number(self, part: str) -> Iterator[Reading]:
        speech = self._speech
        if part[0] == "-":
            signs = speech.signs or [""]
            yield from ((sign, *size) for size in self._of_number(part[1:]) for sign in signs)
            return
        read = speech.numeral("0" * (part[0] == ".") + part)
        if not read:  # as in "1.2.3"
            points = _words([*speech.points, ""][0])
            sizes = (next(self._of_whole(each), ()) for each in re.findall(r"\d+", part))
            yield sum((points + size for size in sizes), ())[len(points) :]
            return
        sizes_said = list(self._of_whole(read[0]))
        ends = list(map(_words, speech.decimals(read[1][:_LONGEST_CODE])))
        if ends:
            short = [(), *((each,) for each in speech.noughts[:1])]
            sizes_said = sizes_said[:1] + short if read[0] == "0" else sizes_said[:3]
        yield from (size + end for size in sizes_said for end in ends or [()])

    def _of_whole(self, part: str) -> Iterator[Reading]:
        """A long one may be said whole, in pairs, or digit by digit."""

        def said(number: str) -> list[Reading]:
            return list(map(_words, spellings(int(number), self.language)[:2]))

        if len(part) <= _LONGEST_NUMBER:
            for reading in said(part):
                yield reading
                if "hundred" in reading[:-1]:
                    at = reading.index("hundred") + 1
                    yield (*reading[:at], "and", *reading[at:])
        if self._speech.family == "en" and re.fullmatch("[1-9][1-9]00", part):
            yield (*said(part[:2])[0], "hundred")
        if len(part) > 2 or part[0] == "0":
            zero = ("oh",) if self._speech.family == "en" else said("0")[0] if said("0") else ()
            for size in (2, 1):
                groups = re.findall(rf"\d{{1,{size}}}(?=(?:\d{{{size}}})*$)", part[:_LONGEST_CODE])
                padded = (
                    zero * (len(n) > len(str(int(n)))) + own for n in groups for own in said(n)[:1]
                )
                yield sum(padded, ())


class PhonemeLexicon(Lexicon):
    symbols = PHONEMES

    @cached_property
    def _pronouncer(self) -> Pronouncer:
        return Pronouncer.load(family(self.language))

    def connected(self, spellings: Spellings) -> Spellings:
        """English drops a last t or d between two consonants: "iced mocha" is "ice mocha"."""
        if self._speech.family != "en":
            return spellings
        weak = (each[:-1] for each in spellings if _WEAK_END.search(each))
        return tuple(dict.fromkeys([*spellings, *weak]))

    def _of_plain(self, words: Sequence[str]) -> list[list[str]]:
        if self._speech.family == "en":  # "café" is listed as "cafe"
            words = [word if word.isascii() else anyascii(word).lower() for word in words]
        found = self._pronouncer.listed(words)
        for index in (n for n, word in enumerate(words) if not found[n] and "'" in word[1:-1]):
            found[index] = self._with_clitic(words[index])
        unlisted = [index for index, own in enumerate(found) if not own]
        if unlisted:
            guessed = self._pronouncer.by_rules([_in_latin(words[n]) for n in unlisted])
            for index, own in zip(unlisted, guessed, strict=True):
                found[index] = own
        return found

    def _with_clitic(self, word: str) -> list[str]:
        """As in "l'entrée" and "Kwiznook's"."""
        start, _, end = word.partition("'")
        first, last = self._pronouncer.listed([f"{start}'", f"'{end}"])
        if last:
            return list(map("".join, product(self._of_plain([start])[0], last)))
        return list(map("".join, product(first, self._of_plain([end])[0])))


@cache
def has_phonemes(language: str) -> bool:
    return (FOLDER / f"{family(language)}.npz").is_file()


@cache
def lexicon(language: str, phonemes: bool = True) -> Lexicon:
    """In letters where the language has no pronunciations."""
    return (PhonemeLexicon if phonemes and has_phonemes(language) else Lexicon)(language)


def _words(text: str) -> Reading:
    return tuple(text.lower().replace("-", " ").split())


def _joined(readings: Iterable[Reading], spelled: dict[str, list[str]]) -> Spellings:
    """Each reading has its usual spelling, before any has a second."""
    ways = [islice(product(*map(spelled.__getitem__, each)), _MOST_WAYS) for each in readings]
    firsts = [next(each) for each in ways]
    joined = map("".join, [*firsts, *(way for each in ways for way in each)])
    return tuple(dict.fromkeys(filter(None, joined)))[:_MOST_WAYS]


def _in_latin(word: str) -> str:
    """The rules know the letters of Latin-1."""
    kept = word if word.isascii() else "".join(c if c <= "ÿ" else anyascii(c).lower() for c in word)
    return kept.replace(" ", "").replace(".", "").replace("'", "")
