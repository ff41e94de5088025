"""Which sentence template a transcript matches."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import hassil
from hassil.errors import HassilError
from hassil.expression import Group, ListReference, RuleReference
from hassil.intents import IntentData

from edge_spec.errors import EdgeSpecError
from edge_spec.results import Intent
from edge_spec.templates import load_document
from edge_spec.text.numbers import spellings

_LONGEST_COMMAND = 500  # characters; wildcards make matching slow on a long text
# What Whisper abbreviates, and a template may spell out.
_ENGLISH_UNITS = {
    r"\s*%": " percent",
    r"\s*°\s*C\b": " degrees celsius",
    r"\s*°\s*F\b": " degrees fahrenheit",
    r"\s*°": " degrees",
    r"\s*-?oz\b\.?": " ounce",
}


class IntentMatcher:
    """Matches text against hassil templates: the files and folders that `tokenmap build` reads."""

    def __init__(self, *templates: str | os.PathLike[str], language: str | None = None) -> None:
        self._intents = _load([Path(path) for path in templates], language)
        self._language = self._intents.language
        self._digits = {self._spelled(str(number)).lower(): str(number) for number in range(101)}
        self.match("a 1")  # hassil indexes templates on first use, which no command should wait for

    def match(self, text: str) -> Intent | None:
        """The best intent for the whole of `text`, or None."""
        if not text.strip() or len(text) > _LONGEST_COMMAND:
            return None
        for spelling in dict.fromkeys(self._spellings(text)):
            try:
                result = hassil.recognize_best(spelling, self._intents, best_slot_name="name")
            except HassilError as error:
                raise EdgeSpecError(f"Cannot use the templates: {error}. Define it.") from error
            if result:
                slots = {name: _plain(entity.value) for name, entity in result.entities.items()}
                return Intent(result.intent.name, slots)
        return None

    def _spellings(self, text: str) -> Iterator[str]:
        """The text as Whisper wrote it, and then as a template's author may have."""
        yield text
        text = re.sub(r'["“”„«»]', "", text).replace("’", "'")
        if self._language == "en":
            for unit, word in _ENGLISH_UNITS.items():
                text = re.sub(rf"(?<=\d){unit}", word, text)
        yield _unhyphenated(text)
        yield _unhyphenated(re.sub(r"(?<![\w.,:-])\d{1,9}(?!\w|[.,:]\d)", self._spell_match, text))
        words = re.sub(r"[\w-]+", lambda word: self._digits.get(word[0].lower(), word[0]), text)
        yield _unhyphenated(words)

    def _spell_match(self, digits: re.Match[str]) -> str:
        return self._spelled(digits[0])

    def _spelled(self, digits: str) -> str:
        return [*spellings(int(digits), self._language), digits][0]


def _load(paths: list[Path], language: str | None) -> hassil.Intents:
    document = load_document(paths, language)
    if not document["intents"]:
        raise EdgeSpecError("The templates define no intent. Give a file with 'intents:'.")
    document["language"] = document["language"] or "en"
    for name in ("name", "area", "floor"):  # Home Assistant's own; a home may have no floors
        document.setdefault("lists", {}).setdefault(name, {"values": []})
    for intent in document["intents"].values():
        for block in intent["data"]:
            # In Home Assistant's layout, only this tells "the kitchen fans" from its lights.
            if "inferred_domain" in block:
                block["slots"] = {"domain": block["inferred_domain"], **(block.get("slots") or {})}
    intents = hassil.Intents.from_dict(document)
    try:
        missing = sorted(set(_undefined(intents)))
    except RecursionError:
        raise EdgeSpecError("A rule of the templates refers to itself. Write it out.") from None
    if missing:
        raise EdgeSpecError(
            f"The templates use {', '.join(missing)}, which they do not define. "
            "Add a file that has them under 'lists:' or 'expansion_rules:'."
        )
    return intents


def _undefined(intents: hassil.Intents) -> Iterator[str]:
    """hassil itself would notice only when a command reached them."""

    def within(part: object, block: IntentData) -> Iterator[str]:
        if isinstance(part, Group):
            for item in part.items:
                yield from within(item, block)
        elif isinstance(part, RuleReference):
            name = part.rule_name
            rule = block.expansion_rules.get(name) or intents.expansion_rules.get(name)
            yield from within(rule.expression, block) if rule else [f"<{name}>"]
        elif isinstance(part, ListReference):
            defined = part.list_name in block.slot_lists or part.list_name in intents.slot_lists
            if not defined and not part.is_inline_range:
                yield f"{{{part.list_name}}}"

    for intent in intents.intents.values():
        for block in intent.data:
            for sentence in block.sentences:
                yield from within(sentence.expression, block)


def _unhyphenated(text: str) -> str:
    # Between digits it is a range, and before one it may be a sign.
    return re.sub(r"(?<=\w)-(?=[^\W\d])", " ", text)


def _plain(value: object) -> object:
    """hassil gives 10.0 for "10", and leaves spaces around a wildcard."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else value
