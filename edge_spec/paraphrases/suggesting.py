"""From a text to the grammar's sentences that may mean the same, with fitted probabilities."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar import missing_slots
from edge_spec.grammar.network import LONGEST_COMMAND, Network
from edge_spec.grammar.parsing import MISSING
from edge_spec.paraphrases import marks
from edge_spec.paraphrases.cues import cues
from edge_spec.paraphrases.encoder import encoder, model_for
from edge_spec.paraphrases.evidence import Candidate, candidates, read
from edge_spec.paraphrases.index import Index, stem
from edge_spec.paraphrases.values import Request
from edge_spec.results import Alternative, Intent, Wording
from edge_spec.text.dialogue_words import dialogue_words

WEIGHTS = Path(__file__).with_name("weights.json")
_MOST_VALUES = 8
_DOUBLED = re.compile(r"\b([^\W\d]+) \1\b")  # two rules in a row may each offer "the"
_WORTH_LISTING = 0.05  # the probability of any suggestion but the first
_indexes: WeakKeyDictionary[Network, Index] = WeakKeyDictionary()


class Suggestion(NamedTuple):
    alternative: Alternative
    missing: list[str]  # slots
    wording: Wording | None = None  # None if the grammar has it already


def suggestions(network: Network, text: str) -> list[Suggestion]:
    """Best first. A sentence of the grammar is its own suggestion."""
    if not isinstance(text, str):
        raise EdgeSpecError(f"Only text can be given a suggestion, not {text!r:.60}.")
    if not network.sentences or len(text) > LONGEST_COMMAND:
        return []
    index = index_of(network)
    if exact := network.parse(text):
        return [Suggestion(Alternative(e.text, e.intent, 1 / len(exact)), []) for e in exact]
    found = _suggested(network, index, text)
    return [] if found and _has_two_commands(network, index, text) else found


def index_of(network: Network) -> Index:
    if network not in _indexes:
        cues(network.language)  # it refuses a language before anything is downloaded
        _indexes[network] = Index(network, encoder(model_for(network.language)))
    return _indexes[network]


def ranked(
    found: Sequence[Candidate], weights: Mapping[str, float]
) -> list[tuple[float, Candidate]]:
    """Those that may be suggested. If the likeliest intent has none, the rest were not meant."""
    odds = np.array([sum(w * getattr(c.evidence, n) for n, w in weights.items()) for c in found])
    chances = np.exp(odds - np.logaddexp.reduce([0.0, *odds])).tolist()
    pairs = sorted(zip(chances, found, strict=True), key=lambda pair: -pair[0])
    # "Kill the lamp" may be nearest to a command for all lights, which has no place for its name.
    unclaimed = defaultdict[str, float](float)
    for chance, each in pairs:
        unclaimed[each.sentence.intent] += chance * each.is_barred
    allowed = [
        (chance + unclaimed.pop(each.sentence.intent, 0), each)
        for chance, each in pairs
        if not each.is_barred
    ]
    is_lost = pairs[0][1].sentence.intent in unclaimed
    return [] if is_lost else sorted(allowed, key=lambda pair: -pair[0])


@cache
def fitted() -> dict[str, Any]:
    """For each model, its `weights` and the `least` total probability worth a question."""
    return json.loads(WEIGHTS.read_text("utf-8"))


def _suggested(network: Network, index: Index, text: str) -> list[Suggestion]:
    request, fit = read(text, index), fitted()[index.encoder.name]
    if not request.keys() or len(request.values) > _MOST_VALUES:
        return []
    pairs = ranked(candidates(request, index), fit["weights"])
    if sum(chance for chance, _ in pairs) < fit["least"]:
        return []
    found: dict[str, Suggestion] = {}
    for chance, candidate in pairs:
        if found and chance < _WORTH_LISTING:
            break
        if found and candidate.phrasing.cost.missing:  # only the first can be asked about
            continue
        if made := _checked(network, request, candidate, chance):
            found.setdefault(repr(made.alternative.intent), made)
        elif not found:
            break
    return list(found.values())


def _checked(
    network: Network, request: Request, candidate: Candidate, chance: float
) -> Suggestion | None:
    """The grammar itself says what the sentence means, as it will when the reply comes."""
    sentence, phrasing = candidate.sentence, candidate.phrasing
    held = [(request.values[place], part) for place, part in phrasing.held]
    said = {str(part.slot): value.slots[part].entry.value for value, part in held}
    slots = {**sentence.slots, **{slot: value for slot, value in said.items() if slot[0] != "@"}}
    plain = _DOUBLED.sub(r"\1", phrasing.text)
    forms = {stem(word.key): word.key for word in request.words}  # "minutes" for "minute[s]"
    as_said = " ".join(forms.get(stem(word), word) for word in plain.split())
    for text in dict.fromkeys([as_said, plain, phrasing.text]):
        for written, intent, missing in _readings(network, text):
            if intent.name == sentence.intent and slots.items() <= intent.slots.items():
                marked = marks.marked(request, held)
                wording = Wording(intent.name, marked, dict(sentence.slots), network.language)
                return Suggestion(Alternative(written, intent, chance), missing, wording)
    return None


def _readings(network: Network, text: str) -> list[tuple[str, Intent, list[str]]]:
    """The best one, if there is any, with the slots that it lacks."""
    if MISSING not in text:
        return [(each.text, each.intent, []) for each in network.parse(text)[:1]]
    found = missing_slots.incomplete(network, text)
    slots = dict.fromkeys(name for each in found for slot in each.slots for name in slot.names)
    return [(each.said, each.known, list(slots)) for each in found[:1]]


def _has_two_commands(network: Network, index: Index, text: str) -> bool:
    """A suggestion would do only half of them."""
    joining = "|".join(map(re.escape, dialogue_words(network.language).joining))
    parts = re.split(rf"\b(?:{joining})\b", text, flags=re.IGNORECASE)
    if len(parts) < 2:
        return False
    firsts = (_suggested(network, index, part)[:1] for part in parts)
    return len({each.alternative.intent.name for first in firsts for each in first}) > 1
