"""The other ways in which people say, and Whisper writes, a word, a number or a code."""

import re
from functools import cache, cached_property, lru_cache
from itertools import islice, product
from string import ascii_lowercase, digits

from edge_spec.text.languages import family
from edge_spec.text.numbers import ordinals, spellings, with_ending
from edge_spec.text.shorthand import with_whole_prices
from edge_spec.text.symbols import NUMBER, alphabet
from edge_spec.text.units import units

NATO = (
    "alpha|alfa bravo charlie delta echo foxtrot golf hotel india juliet|juliett kilo lima mike "
    "november oscar papa quebec romeo sierra tango uniform victor whiskey|whisky xray yankee zulu"
)
# In each group, any form stands for any other.
_SAME = {
    "en": "%|percent, °|degree|degrees, &|and, +|plus, ok|okay, mr|mister, o'clock|00",
    "de": "%|prozent, °|grad, &|und",
    "es": "%|por ciento, °|grado|grados",
    "fr": "%|pour cent, °|degré|degrés, &|et, h|heure|heures",
    "it": "%|per cento, °|grado|gradi",
    "nl": "%|procent, °|graad|graden, &|en",
    "pt": "%|por cento, °|grau|graus",
    "pl": "%|procent, °|stopni|stopnie",
    "ru": "%|процент|процента|процентов, °|градус|градуса|градусов",
    "sv": "%|procent, °|grad|grader",
    "da": "%|procent, °|grad|grader",
    "no": "%|prosent, °|grad|grader",
    "zh": "°|度",
    "ja": "%|パーセント, °|度",
}
_INITIALS = {"celsius": ["c"], "fahrenheit": ["f"]}
_DOTS = {"en": "dot", "de": "punkt", "es": "punto", "fr": "point", "it": "punto", "nl": "punt"}
# The other languages write a decimal comma.
_WITH_DECIMAL_POINT = "ar bn en fa gu he hi ja kn ko ml mr ms sw ta te th tl ur yue zh".split()
_DASHES = {"en": "dash hyphen", "de": "strich bindestrich", "fr": "tiret", "es": "guion"}
_LONGEST_PHRASE = 4  # words: "quatre vingt dix sept"
_MOST_KEYS = 24  # of one name
_CODE_PLANE = 0xF000  # private characters, for the letters and digits of a code inside a key
_CODE = re.compile(r"(?=.*\d)[a-z\d]+([-/_][a-z\d]+)*", re.IGNORECASE | re.ASCII)
_NUMERAL = re.compile(r"#(-?)((?!0\d)\d{1,12}(?:[.,]\d{1,9}){0,4})([^\d#.,]*)")
_FIGURES, _UNGROUPED = re.compile(r"\d[\d.,]*|-"), re.compile(r"(\d+)(?:[.,](\d+))?")
_TWO_NUMBERS = re.compile(r"\d\d?([-–]1[0-2]|/\d\d)")  # "ten to twelve" or a date, and not 10:12
_TO_CODE = {ord(each): _CODE_PLANE + ord(each) for each in ascii_lowercase + digits}
_FROM_CODE = {chr(coded): chr(each) for each, coded in _TO_CODE.items()}


def coded(code: str) -> str:
    """Lower-case letters and digits, as a key holds those of a code."""
    return code.translate(_TO_CODE)


def code_character(symbol: str) -> str | None:
    return _FROM_CODE.get(symbol)


class Speech:
    """One language's ways. All that it returns is keys: see `Alphabet.key`."""

    def __init__(self, language: str) -> None:
        self.language, self.family = language, family(language)
        self.alphabet = alphabet(language)
        self._key = lru_cache(1 << 14)(self.alphabet.key)
        self._phrase_keys = lru_cache(1 << 14)(self._variants)
        self.number = lru_cache(1 << 13)(self._number)
        self.ordinal = lru_cache(1 << 11)(self._ordinal)
        self.units = units(self.family)
        self.noughts = ["oh", "nought", "o"] * (self.family == "en")
        point, group = ".," if self.family in _WITH_DECIMAL_POINT else ",."
        self.decimal_mark, self._group_mark = point, group
        self._grouped = re.compile(rf"([1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{point}](\d+))?")

    def numeral(self, figures: str) -> tuple[str, str] | None:
        """The digits before and after the point. Whisper writes either mark for that in any
        language, so only before three digits does the language decide."""
        if grouped := self._grouped.fullmatch(figures):
            return grouped[1].replace(self._group_mark, ""), grouped[2] or ""
        plain = _UNGROUPED.fullmatch(figures)
        return (plain[1], plain[2] or "") if plain else None

    def decimals(self, fraction: str) -> list[str]:
        """In words, and not as keys: "point zero five", "point oh five", "point twenty-five"."""
        said = [spellings(int(digit), self.language)[:1] for digit in fraction]
        if not (self.points and said and all(said)):
            return []
        singly, size = [forms[0] for forms in said], fraction.lstrip("0")
        ways = [singly]
        for nought in self.noughts[:1]:
            ways.append([w if int(d) else nought for d, w in zip(fraction, singly, strict=True)])
        if 1 < len(size) <= 3:
            ways.append(singly[: -len(size)] + spellings(int(size), self.language)[:1])
        return list(dict.fromkeys(" ".join([self.points[0], *way]) for way in ways))

    def phrases(self, text: str) -> list[str]:
        """The words, with those of one number or unit kept together."""
        words, phrases, start = text.split(), [], 0
        keys = list(map(self._key, words))
        while start < len(words):
            end = start + 1
            if keys[start] in self._openings:
                ends = range(min(start + _LONGEST_PHRASE, len(words)), end, -1)
                end = next((e for e in ends if "".join(keys[start:e]) in self._synonyms), end)
            phrases.append(" ".join(words[start:end]))
            start = end
        return phrases

    def keys(self, text: str) -> list[str]:
        """Every way to say a name, its own spelling first."""
        choices = list(map(self._phrase_keys, self.phrases(text)))
        ways = list(islice(product(*choices), _MOST_KEYS**2))
        if len(ways) > _MOST_KEYS:  # those that change the fewest words are kept
            ways = sorted(ways, key=lambda way: sum(map(str.__ne__, way, ways[0])))
        return list(map("".join, ways[:_MOST_KEYS]))

    def is_same(self, text: str, other: str) -> bool:
        """Whether they are forms of the same words, as "twelve oz" and "12 ounce" are."""
        return self._key(text) in self.keys(other) or self._key(other) in self.keys(text)

    def synonyms(self, key: str) -> list[str]:
        return self._synonyms.get(key, [])

    def is_unit(self, key: str) -> bool:
        """Whether it is a unit's symbol, such as "mg"."""
        return key in self._unit_keys

    @cached_property
    def code_words(self) -> dict[str, list[tuple[str, str]]]:
        """By a code's next character: each word, and the characters that it stands for."""
        named = zip(ascii_lowercase, NATO.split(), strict=True)
        words = [(word, letter) for letter, names in named for word in names.split("|")]
        words += [(word, str(n)) for n in range(100) for word in self.number(n)]
        if self.family == "en":
            words += [("oh", "0"), ("niner", "9"), ("hundred", "00"), ("thousand", "000")]
            singles = [pair for pair in words if len(pair[1]) == 1]
            singles += [(each, each) for each in ascii_lowercase] + [("o", "0")]
            singles += [(NUMBER + each, each) for each in digits]
            for times, count in (("double", 2), ("triple", 3)):
                words += [(times + word, code * count) for word, code in singles]
        table: dict[str, list[tuple[str, str]]] = {each: [] for each in ascii_lowercase + digits}
        for word, code in words:
            table[code[0]].append((word, code))
        return table

    @cached_property
    def code_vocabulary(self) -> tuple[str, ...]:
        """Every word in which a code may be said. A capital is a letter that is said by name."""
        numbers = " ".join(form for n in range(100) for form in spellings(n, self.language))
        english = "oh niner hundred thousand double triple" * (self.family == "en")
        words = re.findall(r"\w+", f"{NATO} {numbers} {english}")
        return tuple(sorted({*words, *self.dashes, *self.points, *ascii_lowercase.upper()}))

    def figures(self, text: str) -> str:
        """The digits, signs and spelled letters of a text, however they are written."""
        found = [""]
        for index, phrase in enumerate(self.phrases(with_whole_prices(text))):
            key, bare = self._key(phrase), phrase.strip(".,;:!?")
            follows_figure = found[-1][-1:].isdigit()
            if key != "second" or not follows_figure:
                key = next((each for each in self.synonyms(key) if each[0] == NUMBER), key)
            if NUMBER in key:
                found += re.findall(r"[A-Z](?![a-z])", phrase)
                marks = map(self._plain_figures, _FIGURES.findall(key))
                found += [bare] if _TWO_NUMBERS.fullmatch(bare) else marks
            elif key in self.noughts and (follows_figure or found[-1] == ".") and bare != "O":
                found.append("0")
            elif bare.isupper() and bare != "I" and index:
                found += key.upper()
            else:
                found.append(self._marks.get(key, ""))
        return re.sub(r"(?<![\dA-Z])\.(?=\d)", "0.", "".join(found))

    def _plain_figures(self, figures: str) -> str:
        return ".".join(filter(None, self.numeral(figures) or [figures]))

    @cached_property
    def points(self) -> list[str]:
        """The words for a decimal point, the usual one first."""
        pairs = product(spellings(2.2, self.language), spellings(2, self.language))
        found = (re.fullmatch(f"{re.escape(two)}(.+){re.escape(two)}", form) for form, two in pairs)
        words = [*(each[1].strip() for each in found if each), _DOTS.get(self.family, "")]
        return list(dict.fromkeys(filter(self._key, words)))

    @cached_property
    def ordinal_endings(self) -> list[str]:
        """What may follow an ordinal's digits: the end of its word, or a raised "o"."""
        lengths = [2] if self.family == "en" else [1, 2, 3]
        endings = {key[-n:] for each in range(1, 22) for key in self.ordinal(each) for n in lengths}
        return sorted(endings) + ["°"] * (self.family in ("es", "it", "pt"))

    @cached_property
    def signs(self) -> list[str]:
        pairs = ((key, two) for key in self.number(-2) for two in self.number(2))
        signs = [key.removesuffix(two) for key, two in pairs if key.endswith(two)]
        return [*signs, "negative"] if self.family == "en" else signs

    @cached_property
    def _marks(self) -> dict[str, str]:
        named = zip(ascii_lowercase.upper(), NATO.split(), strict=True)
        marks = {word: letter for letter, names in named for word in names.split("|")}
        marks |= dict.fromkeys(map(self._key, self.points), ".")
        return marks | dict.fromkeys(self.signs, "-")

    @cached_property
    def dashes(self) -> list[str]:
        return _DASHES.get(self.family, "dash").split()

    def _number(self, number: float) -> list[str]:
        return self._with_usages(number, spellings(number, self.language))

    def _ordinal(self, number: int) -> list[str]:
        return self._with_usages(number, ordinals(number, self.language))

    def _with_usages(self, number: float, forms: list[str]) -> list[str]:
        if self.family == "en" and number >= 100:
            forms += [re.sub(r"hundred (?!thousand|million)", "hundred and ", f) for f in forms]
            forms += [start + f[4:] for f in forms if f.startswith("one ") for start in ("a", "")]
        return list(dict.fromkeys(map(self.alphabet.key, forms)))

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        table = {word: [f"{NUMBER}{n}"] for n in range(101) for word in self.number(n)}
        for n in range(1, 101) if self.family == "en" else ():
            table |= dict.fromkeys(self.ordinal(n), [NUMBER + with_ending(n)])
        groups = [each.split("|") for each in _SAME.get(self.family, "").split(", ") if each]
        for group in (*groups, *([symbol, *words] for symbol, words in self.units.items())):
            keys = list(map(self._key, group))
            for key in keys:  # "pound" is in several
                table[key] = list(dict.fromkeys([*table.get(key, ()), *keys]))
        return table | _INITIALS

    @cached_property
    def _unit_keys(self) -> set[str]:
        return set(map(self._key, self.units))

    @cached_property
    def _openings(self) -> set[str]:
        return {key[:length] for key in self._synonyms for length in range(1, len(key))}

    def _variants(self, phrase: str) -> list[str]:
        key = self._key(phrase)
        if NUMBER not in key:
            if len(key) == 1 and key.isalpha() and self.is_unit(key) and phrase != key:
                return [key]  # a capital is a letter, and "l'" an article
            start, _, last = phrase.replace("-", " ").rpartition(" ")
            apart = self.keys(start) if last.lower() == "second" else []  # as in "30 second timer"
            in_seconds = (each + "second" for each in apart if each)
            return list(dict.fromkeys([key, *self.synonyms(key), *in_seconds]))
        keys = []
        if (numeral := _NUMERAL.fullmatch(key)) and (read := self.numeral(numeral[2])):
            sign, _, unit = numeral.groups()
            keys = [key]
            keys += [
                each + end for each in self._of_number(sign, *read) for end in self._variants(unit)
            ]
            if self.family == "en" and key == NUMBER + with_ending(int(read[0][-12:])):
                keys += self.ordinal(int(read[0]))
        if key.startswith(NUMBER + "-"):  # the sign may be a word before either form
            sizes = self._variants(key[2:])
            keys += [
                sign + size for size in sizes if not code_character(size[0]) for sign in self.signs
            ]
            keys.insert(0, key)
        code = phrase.strip("#.,:;()[]")
        if _CODE.fullmatch(code) and not (code.isdigit() and len(code) < 3 and keys):
            keys.append(coded(re.sub(r"[-/_]", "", code.lower())))
        return list(dict.fromkeys(keys)) or [key]

    def _of_number(self, sign: str, whole: str, fraction: str) -> list[str]:
        """A sign in words is left to the caller if there is a fraction."""
        grouped = f"{int(whole):,}".replace(",", self._group_mark)
        if not fraction:
            said = self.number(int(sign + whole)) if len(whole) <= 12 else []
            return [NUMBER + sign + whole, *said, NUMBER + sign + grouped]
        marked = (whole + mark + fraction for mark in ".,")
        keys = [NUMBER + sign + each for each in marked if self.numeral(each) == (whole, fraction)]
        starts = [] if sign or len(whole) > 12 else self.number(int(whole)) + [""] * (whole == "0")
        return keys + [a + self._key(b) for a in starts for b in self.decimals(fraction)]


@cache
def speech(language: str) -> Speech:
    return Speech(language)
