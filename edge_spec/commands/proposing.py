"""The sentences that one command's words may be. Nothing is judged here.

They come from the free text itself, from the head, from the head and the free text together, and
from the tokens that the decoder nearly wrote. The decoder scores them all in one pass. The
constrained beam goes on from there only without a head.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from edge_spec.commands.anchoring import Anchored
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.posteriors import Posteriors, Proposals
from edge_spec.commands.scoring import Pieces, Scorer, Swap, joined
from edge_spec.commands.weights import SEARCH, weights_of
from edge_spec.grammar.parsing import Meaning
from edge_spec.search.constrained import Beam, Reach
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.words import capitalised

# Stated limits on the work. A doubt is the nats by which the head puts a text behind its best path.
RIVAL = 8.0  # how much more doubt than the best a proposal may have
_MOST_PROPOSALS, _MOST_TRIED, _MOST_SWAPS, _SWAPS_TRIED, _FROM_THE_BEAM = 3, 6, 4, 8, 8
_MISHEARD = 7.0  # nats: how far behind a token is tried, where the free text is no sentence
_SHORT = 8  # words, up to which a sentence that lacks a value is looked for by sound


class Candidates(NamedTuple):
    found: list[Hypothesis]
    is_complete: bool = (
        True  # False if the beam ran out of its budget, and may have missed the best
    )
    distance: float = 0.0  # from the grammar, by the head and by the free text together


def distinct(proposals: Proposals, guide: GrammarGuide) -> Iterator[tuple[Meaning, str, float]]:
    """Each meaning once, with its words as they are said and its doubt, best first. The automaton
    knows nothing of contexts, so some of its sentences have no meaning."""
    seen, least = [], math.inf
    for text, doubt in proposals.sentences[:_MOST_TRIED]:
        if doubt > least + RIVAL:
            return
        for meaning in guide.meanings_of(text)[:1]:
            if not meaning.wildcards and meaning.intent not in seen:
                seen.append(meaning.intent)
                least = min(least, doubt)
                yield meaning, text, doubt


class Proposer:
    """For one command. `posteriors` are those of its own frames."""

    def __init__(
        self,
        scorer: Scorer,
        guide: GrammarGuide,
        phonetic: PhoneticKey,
        posteriors: Posteriors | None,
    ) -> None:
        self._scorer, self._guide = scorer, guide
        self._phonetic, self._posteriors = phonetic, posteriors
        self._text = phonetic.decode(scorer.free.tokens).strip()
        self._own = guide.meanings(scorer.free.tokens) if scorer.free.finished else []

    def candidates(self, margin: float, seeds: Sequence[str] = ()) -> Candidates:
        """`seeds` are another model's sentences, which take the place of the beam."""
        scorer, guide = self._scorer, self._guide
        is_listed = bool(self._own) and not self._own[0].wildcards
        swaps = sorted(scorer.swaps(margin)) if self._own else []
        if is_listed and not (swaps or seeds):
            return Candidates(scorer.scored([(scorer.own, 0.0)], margin))
        # Nearly any sound is near some other code, so there the head only weighs the decoder's.
        is_code = is_listed and self._own[0].has_code
        distance, sentences = (0.0, []) if is_code else self._by_sound(is_listed)
        if not self._own and distance <= weights_of(SEARCH)["most_distance"]:
            swaps = sorted(scorer.swaps(_MISHEARD))
        fitting = islice(filter(self._may_fit, swaps), _SWAPS_TRIED)
        swapped = (each for swap in fitting for each in scorer.swapped(swap))
        texts = [
            *[scorer.own] * scorer.free.finished,
            *(scorer.reworded(self._tokens(each)) for each in (*seeds, *sentences)),
            *islice((each for each in swapped if guide.meanings(joined(each))), _MOST_SWAPS),
        ]
        found = self._scored(texts, margin)
        if seeds or not scorer.frame or self._posteriors:
            return Candidates(found, True, distance)
        reach = Reach(margin, min((each.cost for each in found), default=math.inf) + margin)
        anchored = Anchored(guide, scorer.sounds, self._phonetic.speech)
        beam = Beam(scorer.tree, anchored, reach, scorer.frame)
        (more,) = scorer.tree.run(beam.search(*[guide.forced_drafter] * 2))
        texts = [scorer.in_place(each.tokens) for each in more[:_FROM_THE_BEAM]]
        return Candidates(found + self._scored(texts, margin), beam.is_complete, distance)

    def _by_sound(self, is_listed: bool) -> tuple[float, list[str]]:
        """With their distance. Speech that is further off than a command gets none."""
        if not (heard := self._posteriors):
            return 0.0, []
        start, most = self._guide.start.state, weights_of(SEARCH)["most_distance"]
        sources = [heard.proposals(start)]
        if not is_listed and sources[0].distance <= most:
            sources.append(self._joined.proposals(start))
        if (distance := sum(each.distance for each in sources)) > most:
            return distance, []
        sources += [heard.early.proposals(start)] if heard.early and not is_listed else []
        found = (islice(distinct(each, self._guide), _MOST_PROPOSALS) for each in sources)
        sentences = [m.text for own in found for m, _, _ in own if m not in self._own]
        if not self._own and len(self._scorer.own) <= _SHORT and (loose := self._guide.loose_start):
            sentences += [
                text for text, _ in self._joined.proposals(loose, only_clear=True).sentences[:1]
            ]
        return distance, list(dict.fromkeys(filter(None, sentences)))

    @cached_property
    def _joined(self) -> Posteriors:
        assert self._posteriors
        return self._posteriors.joined(self._text)

    def _may_fit(self, swap: Swap) -> bool:
        """A wildcard takes any word that sounds otherwise."""
        if self._own and self._own[0].wildcards and not self._own[0].dictated:
            return not self._scorer.says_the_same(swap)
        return self._guide.drafter.allows(self._scorer.free.tokens[: swap.at], swap.token)

    def _tokens(self, sentence: str) -> list[int]:
        """Each word in the case that the model would give it."""
        words, encode = sentence.split(), self._guide.spelling.encode
        if self._text[:1].isupper():
            words[:1] = map(capitalised, words[:1])
        forms = ([encode(f" {form}") for form in (w, w.lower(), capitalised(w))] for w in words[1:])
        usual = (min(own, key=lambda tokens: (len(tokens), tokens[0])) for own in forms)
        return joined([encode(f" {words[0]}"), *usual])

    def _scored(self, texts: Iterable[Pieces], margin: float) -> list[Hypothesis]:
        unique = {tuple(joined(each)): each for each in reversed(list(texts))}
        penalties = ((each, self._guide.penalty(tokens)) for tokens, each in unique.items())
        return self._scorer.scored([(e, p) for e, p in penalties if p is not None], margin)
