"""The other ways in which people say, and Whisper writes, a word, a number or a code."""

import re
from functools import cache, cached_property, lru_cache
from itertools import islice, product
from string import ascii_lowercase, digits

from edge_spec.text.languages import family
from edge_spec.text.numbers import spellings
from edge_spec.text.symbols import NUMBER, alphabet

NATO = (
    "alpha|alfa bravo charlie delta echo foxtrot golf hotel india juliet|juliett kilo lima mike "
    "november oscar papa quebec romeo sierra tango uniform victor whiskey|whisky xray yankee zulu"
)
# In each group, any form stands for any other.
_UNITS = {
    "en": "%|percent, °|degree|degrees, oz|ounce|ounces, &|and, +|plus, ok|okay, mr|mister, "
    "mm|millimeter|millimeters|millimetre|millimetres, kg|kilogram|kilograms, o'clock|00",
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
_DASHES = {"en": "dash hyphen", "de": "strich bindestrich", "fr": "tiret", "es": "guion"}
_LONGEST_PHRASE = 4  # words: "quatre vingt dix sept"
_MOST_KEYS = 24  # of one name
_CODE_PLANE = 0xF000  # private characters, for the letters and digits of a code inside a key
_CODE = re.compile(r"(?=.*\d)[a-z\d]+([-/_][a-z\d]+)*", re.IGNORECASE | re.ASCII)
_NUMERAL = re.compile(r"#(-?(?:0|[1-9]\d{0,11})(?:\.\d)?)([^\d#.]*)")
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
        choices = product(*map(self._phrase_keys, self.phrases(text)))
        return list(map("".join, islice(choices, _MOST_KEYS)))

    def is_same(self, text: str, other: str) -> bool:
        """Whether they are forms of the same words, as "twelve oz" and "12 ounce" are."""
        return self._key(text) in self.keys(other) or self._key(other) in self.keys(text)

    def synonyms(self, key: str) -> list[str]:
        return self._synonyms.get(key, [])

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
        return tuple(sorted({*words, *self.dashes, *ascii_lowercase.upper()}))

    def figures(self, text: str) -> str:
        """The digits, signs and spelled letters of a text, however they are written."""
        found = []
        for index, phrase in enumerate(self.phrases(text)):
            key, bare = self._key(phrase), phrase.strip(".,;:!?")
            key = next((each for each in self.synonyms(key) if each[0] == NUMBER), key)
            if NUMBER in key:
                found += re.findall(r"[A-Z](?![a-z])", phrase)
                found += [bare] if _TWO_NUMBERS.fullmatch(bare) else re.findall(r"[\d.-]", key)
            elif bare.isupper() and bare != "I" and index:
                found += key.upper()
            else:
                found.append(self._marks.get(key, ""))
        return "".join(found)

    @cached_property
    def signs(self) -> list[str]:
        pairs = ((key, two) for key in self.number(-2) for two in self.number(2))
        signs = [key.removesuffix(two) for key, two in pairs if key.endswith(two)]
        return [*signs, "negative"] if self.family == "en" else signs

    @cached_property
    def _marks(self) -> dict[str, str]:
        named = zip(ascii_lowercase.upper(), NATO.split(), strict=True)
        marks = {word: letter for letter, names in named for word in names.split("|")}
        for key, two in product(self.number(2.2), self.number(2)):
            marks[key.removeprefix(two).removesuffix(two)] = "."
        return marks | dict.fromkeys(self.signs, "-")

    @cached_property
    def dashes(self) -> list[str]:
        return _DASHES.get(self.family, "dash").split()

    def _number(self, number: float) -> list[str]:
        forms = spellings(number, self.language)
        if self.family == "en" and number >= 100:
            forms += [re.sub(r"hundred (?!thousand|million)", "hundred and ", f) for f in forms]
            forms += [start + f[4:] for f in forms if f.startswith("one ") for start in ("a", "")]
        return list(dict.fromkeys(map(self.alphabet.key, forms)))

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        table = {word: [f"{NUMBER}{n}"] for n in range(101) for word in self.number(n)}
        for group in filter(None, _UNITS.get(self.family, "").split(", ")):
            keys = list(map(self._key, group.split("|")))
            table.update(dict.fromkeys(keys, keys))
        return table | _INITIALS

    @cached_property
    def _openings(self) -> set[str]:
        return {key[:length] for key in self._synonyms for length in range(1, len(key))}

    def _variants(self, phrase: str) -> list[str]:
        key = self._key(phrase)
        if NUMBER not in key:
            return list(dict.fromkeys([key, *self.synonyms(key)]))
        keys = []
        if numeral := _NUMERAL.fullmatch(key):
            number, unit = numeral.groups()
            said = [NUMBER + number, *self.number(float(number) if "." in number else int(number))]
            keys = [each + end for each in said for end in self._variants(unit)]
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


@cache
def speech(language: str) -> Speech:
    return Speech(language)
