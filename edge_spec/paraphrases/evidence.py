"""The commands that a request may mean, each with the numbers that speak for and against it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.grammar.compiling import Sentence
from edge_spec.paraphrases.index import Command, Index, Sample, stem
from edge_spec.paraphrases.phrasing import Phraser, Phrasing
from edge_spec.paraphrases.values import Request, Said, words_of

_COMMANDS, _TEMPLATES = 6, 3  # the most that are looked at closely, and of each


class Evidence(NamedTuple):
    bias: float
    similarity: float  # to the command's nearest sample
    centre: float  # and to the mean of its samples
    contrast: float  # the ridge classifier's score
    behind: float  # the nearest sample of all
    rival_words: float  # the rarest of the request's words that only a rival has
    unsaid_words: float  # the share of the suggestion's words that the request lacks
    unknown_words: float  # the share of the request's that the grammar lacks
    length: float
    same_direction: float
    opposite_direction: float  # on any scale, as "up" is to "off"
    rival_direction: float  # only a rival goes the way that was said
    dropped_values: float
    missing_values: float


SUPPORTING = ("similarity", "centre", "contrast", "same_direction", "length")


class Candidate(NamedTuple):
    sentence: Sentence
    phrasing: Phrasing
    evidence: Evidence
    is_barred: bool  # it is never suggested, but it still takes probability from the others


def read(text: str, index: Index) -> Request:
    found = index.finder.read(text)
    values = [v for v in found.values if not v.is_number or _is_in_place(v, found, index)]
    return found._replace(values=values)


def candidates(request: Request, index: Index) -> list[Candidate]:
    """`request` is from `read`."""
    clear = [value for value in request.values if not _is_weak(value, request, index)]
    vector = index.encoder.vector(request._replace(values=clear).general)
    similarities = index.vectors @ vector
    nearest = index.best_of_each(similarities)
    chosen = np.argsort(-nearest, kind="stable")[:_COMMANDS]
    phraser, cues = Phraser(request, index), index.cues
    moods = cues.moods(request.keys()) | cues.moods([word.key for word in request.words])
    plain = [stem(key) for key in request.keys(request.values)]
    rivals = set().union(*(index.commands[n].stems for n in chosen)).intersection(plain)
    rival_ways = set().union(*(index.commands[n].directions for n in chosen))
    found = []
    for number in chosen:
        command = index.commands[number]
        own = command.samples
        order = np.argsort(-similarities[own.start : own.stop], kind="stable")
        samples = [index.samples[own[n]] for n in order]
        needed = [n for n, v in enumerate(request.values) if _is_needed(v, request, command, index)]
        sentence, phrasing = _phrased(samples, needed, request, index, phraser)
        held = [request.values[place] for place, _ in phrasing.held]
        written = [word.key for word in words_of(phrasing.text, index.alphabet)]
        dropped = any(
            _is_dropped(v, request, command, written, index) for v in clear if v not in held
        )
        said, ways = cues.directions(request.keys(held)), command.directions
        agrees = bool(said & ways)
        is_opposite = not agrees and any((scale, -sign) in ways for scale, sign in said)
        rarities = {each: index.rarity.get(each, 0.0) for each in map(stem, written)}
        unsaid = sum(rarities[each] for each in rarities.keys() - map(stem, request.keys()))
        evidence = Evidence(
            bias=1.0,
            similarity=float(nearest[number]),
            centre=float(index.centres[number] @ vector),
            contrast=float(index.contrasts[number] @ vector),
            behind=float(nearest.max() - nearest[number]),
            rival_words=max((index.rarity[each] for each in rivals - command.stems), default=0),
            unsaid_words=unsaid / (sum(rarities.values()) or 1),
            unknown_words=sum(each not in index.rarity for each in plain) / len(request.keys()),
            length=math.log(len(request.keys())),
            same_direction=agrees,
            opposite_direction=not agrees and any(a != b for _, a in said for _, b in ways),
            rival_direction=not agrees and bool(said & rival_ways),
            dropped_values=dropped,
            missing_values=bool(phrasing.cost.missing or phrasing.cost.wildcards),
        )
        is_barred = (
            bool(dropped or phrasing.cost.wildcards)
            or is_opposite
            or not moods <= cues.moods(samples[0].words)
            or any(_is_other_amount(value, request, written, index) for value in held)
        )
        found.append(Candidate(sentence, phrasing, evidence, is_barred))
    return found


def _phrased(
    samples: Sequence[Sample], needed: list[int], request: Request, index: Index, phraser: Phraser
) -> tuple[Sentence, Phrasing]:
    """Of the nearest templates that have slots for the values."""

    def homeless(sentence: Sentence) -> int:
        return sum(index.slots[sentence].isdisjoint(request.values[n].slots) for n in needed)

    sentences = sorted(dict.fromkeys(each.sentence for each in samples), key=homeless)[:_TEMPLATES]
    place, phrasing = phraser.best([each.expression for each in sentences], needed)
    return sentences[place], phrasing


def _is_needed(value: Said, request: Request, command: Command, index: Index) -> bool:
    """A listed word may also be a plain word of this command's templates."""
    keys = (request.words[place].key for place in value.span)
    return not (_is_weak(value, request, index) or command.words.issuperset(keys))


def _is_dropped(
    value: Said, request: Request, command: Command, written: list[str], index: Index
) -> bool:
    """For one that no slot holds. The command may say it in other words, as "raise" says "up"."""
    keys = [request.words[place].key for place in value.span]
    is_its_direction = command.words.issuperset(keys) and index.cues.directions(keys)
    return not (is_its_direction or set(keys) <= set(written))


def _is_weak(value: Said, request: Request, index: Index) -> bool:
    """As "on" is, and "one" unless a unit follows."""
    is_weak = len(value.span) == 1 and index.cues.is_weak(request.words[value.span.start].key)
    return is_weak and index.cues.unit(request.around(value)[1]) is None


def _is_in_place(value: Said, request: Request, index: Index) -> bool:
    """ "Channel one" has a value, and "a new one" has none."""
    neighbours = (stem(key) for key in request.around(value) if not index.cues.is_weak(key))
    return not _is_weak(value, request, index) or any(n in index.rarity for n in neighbours)


def _is_other_amount(value: Said, request: Request, written: list[str], index: Index) -> bool:
    """Five hours are not five minutes, and "by ten" is not "to ten"."""
    (before, after), cues = request.around(value), index.cues
    units = set(map(cues.unit, written)) - {None}
    is_change = bool(before) and before == cues.relative and before not in written
    return value.is_number and (is_change or bool(units) and cues.unit(after) not in {None, *units})
