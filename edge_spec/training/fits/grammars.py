"""A grammar around any phrase: one that has it, or one that narrowly misses it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from edge_spec.commands.verdict import INCOMPLETE
from edge_spec.training.espeak import pronounced

MEANT, BESIDE = "Meant", "Beside"  # intents: the example's, and a second one in the same breath
# How a grammar is changed to miss its phrase, and how often.
MISSES = {"word": 62, "similar word": 7, "prefix": 4, "ending": 4, "dropped word": 7}
MISSES |= {"negation": 3, "part": 7, "other talk": 6}
_PREFIXES = {
    "en": "un de re dis in",
    "de": "an aus ab auf ent",
    "es": "des re in",
    "fr": "dé re in",
    "it": "s dis ri",
    "nl": "aan uit ont",
    "ru": "вы в от за",
}
_ENDINGS = {"en": "s ed ing er", "ru": "л ли ть"}
_NEGATIONS = {"en": "not no don't never", "de": "nicht", "fr": "pas", "it": "non", "nl": "niet"}
_NEGATIONS |= {"es": "no", "ru": "не"}
_ARTICLES = {"a", "an", "the"}  # to lose one changes no command
_RESPELLINGS = "c:k k:c ph:f f:ph i:y y:i s:z ee:ea ea:ee er:ur ai:ay l:ll t:tt ck:k ow:oh".split()
_LIST_SIZES, _WORDS_FOR_A_LIST = (1, 3, 9, 9, 20, 60), 3
_RIVAL_SHARE, _WILDCARD_SHARE, _RESPELLED_SHARE = 0.12, 0.17, 0.12  # of commands


class Made(NamedTuple):
    kind: str
    document: dict[str, Any]
    slots: dict[str, Any] | None  # of the intent MEANT; None if nothing should happen

    @property
    def template(self) -> str:
        return self.document["intents"][MEANT]["data"][0]["sentences"][0]


def document(language: str, meant: str, others: Iterable[str] = (), **lists: Any) -> dict[str, Any]:
    sentences = {MEANT: meant} | {f"Other{n}": text for n, text in enumerate(others)}
    intents = {name: {"data": [{"sentences": [text]}]} for name, text in sentences.items()}
    return {"language": language, "intents": intents, "lists": lists}


class Grammars:
    """For one language. `texts` give its words, and the other sentences of each grammar."""

    def __init__(self, language: str, texts: Sequence[str], random: Random) -> None:
        self.language, self._random = language, random
        self._texts = [text for text in texts if 1 < len(text.split()) < 10]
        counts = Counter(word for text in texts for word in text.split() if word.isalpha())
        self.words = [word for word, _ in counts.most_common(4000) if len(word) > 1]
        self._sounds = [self.phonemes(word) for word in self.words]

    def phonemes(self, text: str) -> str:
        return pronounced(text, self.language).replace(" ", "")

    def command(self, text: str, peers: Sequence[str] = ()) -> Made:
        """`peers` are the other values of its list, if they should not be drawn."""
        words, random = text.split(), self._random
        if len(words) > 2 and random.random() < _WILDCARD_SHARE:
            return self.with_wildcard(text)
        at = self._key_word(words)
        if random.random() < _RESPELLED_SHARE:
            words[at] = self._respelled(words[at])
        values = [words[at], *self._values(words[at], peers)]
        if random.random() < _RIVAL_SHARE:
            change = random.choice([self._similar, self._similar, self._prefixed, self._ended])
            values += self._unlike(words[at], [change(words[at])])
        return Made("command", *self._listed(text, words, at, values))

    def incomplete(self, text: str) -> tuple[str, Made]:
        """Words that leave a value out, and the grammar that has a slot for it."""
        words = text.split()
        at = 1 + self._key_word(words[1:])
        made, slots = self._listed(text, words, at, [words[at], *self._values(words[at], ())])
        del words[at], slots["value"]
        return " ".join(words), Made(INCOMPLETE, made, slots)

    def among(self, text: str, at: int, values: Sequence[str], is_command: bool) -> Made:
        """Each of `values` makes a real sentence in the place of one word."""
        words = text.split()
        listed = self._unlike(words[at], values) + [words[at]] * is_command
        made, slots = self._listed(text, words, at, listed or self._values(words[at], ()))
        return Made("pair", made, slots if is_command else None)

    def near_miss(self, text: str, peers: Sequence[str] = ()) -> Made:
        words, random = text.split(), self._random
        (kind,) = random.choices(list(MISSES), list(MISSES.values()))
        at = self._key_word(words)
        changes = {"similar word": self._similar, "prefix": self._prefixed, "ending": self._ended}
        if kind in changes or kind == "word":
            changed = self._unlike(words[at], [changes[kind](words[at])]) if kind in changes else []
            made, _ = self._listed(text, words, at, [*changed, *self._values(words[at], peers)])
            return Made(kind, made, None)
        negations = _NEGATIONS.get(self.language, "ne").split()
        droppable = [n for n, word in enumerate(words) if word not in _ARTICLES]
        if kind == "negation":
            words.insert(random.randrange(len(words)), random.choice(negations))
        elif kind == "other talk":
            words = self._others(text, 1)[0].split()
        elif len(droppable) < 2:
            return self.near_miss(text, peers)
        elif kind == "dropped word":
            del words[random.choice([n for n in droppable if words[n] in negations] or droppable)]
        else:
            at = random.choice(droppable[1:])
            words = random.choice([words[:at], words[at:]])
        if len(words) > 3 and kind in ("negation", "other talk") and random.random() < 0.5:
            kept = max((n for n, word in enumerate(words) if word in negations), default=1) + 1
            words[kept:] = ["{wild}"] * bool(words[kept:])
        return Made(kind, self._document(text, " ".join(words), wild={"wildcard": True}), None)

    def with_wildcard(self, text: str) -> Made:
        """The first word may be optional, as verbs often are. Misheard, it joins the wildcard."""
        words, random = text.split(), self._random
        length = random.randint(1, min(len(words) - 1, 4))
        first = random.choice([random.randrange(len(words) - length + 1), len(words) - length])
        before, after = words[:first], words[first + length :]
        if first == 1 and after and random.random() < 0.5:
            before = [f"[{before[0]}]"]
        slots = {"wild": " ".join(words[first : first + length])}
        template = " ".join([*before, "{wild}", *after])
        return Made("wildcard", self._document(text, template, wild={"wildcard": True}), slots)

    def _key_word(self, words: list[str]) -> int:
        weights = [0.01 if word in _ARTICLES else len(word) for word in words]
        return self._random.choices(range(len(words)), weights)[0]

    def _listed(
        self, text: str, words: list[str], at: int, values: list[str]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The grammar, and the slots of these words. A long sentence may get more lists."""
        lists = {at: ("value", values)}
        for number in range(self._random.randint(0, len(words) // _WORDS_FOR_A_LIST)):
            place = self._key_word(words)
            own = f"more{number}", [words[place], *self._values(words[place], ())]
            lists.setdefault(place, own)
        marked = (f"{{{lists[n][0]}}}" if n in lists else word for n, word in enumerate(words))
        bodies = {name: {"values": sorted(set(own))} for name, own in lists.values()}
        slots = {name: words[place] for place, (name, _) in lists.items()}
        return self._document(text, " ".join(marked), **bodies), slots

    def _document(self, text: str, template: str, **lists: Any) -> dict[str, Any]:
        others = self._others(text, self._random.choice([0, 3, 10]))
        return document(self.language, template, others, **lists)

    def _others(self, text: str, count: int) -> list[str]:
        return self._unlike(text, self._random.sample(self._texts, count + 2))[:count]

    def _values(self, word: str, peers: Sequence[str]) -> list[str]:
        """Common words more often than rare ones."""
        random, size = self._random, self._random.choice(_LIST_SIZES) + 1
        drawn = [self.words[int(len(self.words) * random.random() ** 2)] for _ in range(size)]
        return self._unlike(word, peers or drawn)

    def _unlike(self, text: str, others: Iterable[str]) -> list[str]:
        """Nobody can tell homophones apart, so they are no near misses."""
        return [other for other in others if self.phonemes(other) != self.phonemes(text)]

    def _similar(self, word: str) -> str:
        sounds = self.phonemes(word)
        near = process.extract(sounds, self._sounds, scorer=Levenshtein.distance, limit=12)
        return self._random.choice([self.words[at] for _, distance, at in near if distance][:6])

    def _respelled(self, word: str) -> str:
        """A grammar's names are often not spelled as Whisper would."""
        pairs = (pair.split(":") for pair in _RESPELLINGS)
        forms = [word.replace(old, new, 1) for old, new in pairs]
        sounds = self.phonemes(word)
        forms += [each for each, own in zip(self.words, self._sounds, strict=True) if own == sounds]
        alike = [form for form in forms if form != word and self.phonemes(form) == sounds]
        return self._random.choice(alike or [word])

    def _prefixed(self, word: str) -> str:
        prefixes = _PREFIXES.get(self.language, "a ne").split()
        stems = [word.removeprefix(each) for each in prefixes if word.startswith(each)]
        stems = [stem for stem in stems if len(stem) > 3]
        return stems[0] if stems else self._random.choice(prefixes) + word

    def _ended(self, word: str) -> str:
        endings = _ENDINGS.get(self.language, "en er te").split()
        stems = [word.removesuffix(each) for each in endings if word.endswith(each)]
        forms = [*stems, *(stem + "e" for stem in stems), *(word + each for each in endings)]
        known = [form for form in forms if form != word and form in self.words]
        return self._random.choice(known or [word + each for each in endings])
