"""Candidates with a head: it proposes, the decoder checks, and the beam is the last resort."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.commands.anchoring import PhoneticKey
from edge_spec.commands.candidates import Candidates, near_free
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.posteriors import Posteriors, Proposal, Proposals
from edge_spec.commands.shortlist import is_unrivalled, reworded, scored
from edge_spec.commands.verdict import FAR, Judgement
from edge_spec.commands.weights import SEARCH, weights_of
from edge_spec.drafting.draft import Drafter
from edge_spec.grammar.parsing import Meaning
from edge_spec.results import ACCEPT, REJECT
from edge_spec.search.constrained import Reach
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree

# A doubt is the nats by which the head puts a text behind its best path.
_RIVAL = 5.0  # how much more doubt than the best a proposal may have
_MOST_PROPOSALS, _MOST_TRIED = 3, 5
UNSURE = 0.7  # a confidence
_FEW_TOKENS, _OTHER_STARTS, _LONGEST_GUESS = 4, 12, 24  # tokens
_NARROWER, _WIDTH = 0.75, 4  # of the beam that follows a shortlist
_TRUST = 0.85  # that the model writes a proposal's word as it stands
# Codes and long numbers are written in too many ways for a proposal to have the model's own.
_CODE = re.compile(r"\d{3}|\d[^\W\d]|[^\W\d]-?\d|\b[B-HJ-Z]\b")


class Limits(NamedTuple):
    """Of a command's distance from its grammar: see `Proposals`. training/fits/limits.py sets them.
    Speech is no command if both the head and the free text are further off."""

    by_head: float
    by_head_if_unsure: float
    by_text: float


class Proposer:
    """It serves one recording."""

    def __init__(
        self, tree: Tree, guide: GrammarGuide, phonetic: PhoneticKey, posteriors: Posteriors
    ) -> None:
        self._tree, self._guide, self._phonetic = tree, guide, phonetic
        self._model, self._posteriors = posteriors.model, posteriors
        self._limits = Limits(**weights_of(SEARCH))

    def search(
        self,
        margin: float,
        judge: Callable[[Candidates], Judgement],
        drafter: Drafter | None,
        rival_drafter: Drafter,
    ) -> tuple[Hypothesis, Judgement]:
        by_head = self._posteriors.proposals(self._guide.start.state)
        is_near = by_head.distance <= self._limits.by_head_if_unsure
        heard = self._meanings(by_head.sentences, 1) if is_near else []
        if heard:
            words = [(word, _TRUST) for word in re.split("[ -]+", heard[0].text)]
            drafter = self._model.speller.drafter(words)
        ((free,),) = self._tree.run(greedy(self._tree, drafter))

        def by_beam(reach: Reach, listed: Sequence[Hypothesis] = ()) -> Judgement:
            drafters = rival_drafter, rival_drafter
            beam = near_free(self._tree, self._guide, reach, self._phonetic, free, *drafters)
            return judge(beam._replace(found=[*beam.found, *listed]))

        own = self._guide.meanings(free.tokens) if free.finished else []
        if any(meaning.wildcards for meaning in own):  # only the beam reads those
            return free, by_beam(Reach(margin))

        read, may_be_command = (own, True) if own else self._read(free, by_head)
        if heard and not (own and is_unrivalled(self._tree, free, margin, self._phonetic)):
            heard = self._meanings(by_head.sentences)
        others = [self._written(each, free) for each in _distinct([*read, *heard])[len(own) :]]
        listed = scored(
            self._tree, free, [free.tokens] * bool(own) + others, margin, self._phonetic
        )
        if len(free.tokens) <= _LONGEST_GUESS and _CODE.search(self._text(free)):
            return free, by_beam(Reach(margin), listed)
        judgement = judge(Candidates(free, listed, True))
        if judgement.verdict == REJECT and not may_be_command:
            return free, judgement._replace(reason=FAR)
        # For a few misheard words the whole beam is cheap, and finds more.
        if not (heard and listed) or (not own and len(free.tokens) <= _FEW_TOKENS):
            return free, by_beam(Reach(margin), listed)
        # Short of acceptance, the beam may find a spelling that the model likes better.
        firsts = [each.intent for each in (*heard[:1], *read[:1])]
        if judgement.verdict == ACCEPT and judgement.alternatives[0].intent in firsts:
            return free, judgement
        close = _NARROWER * margin  # the shortlist bounds the cost, and has most of the rivals
        ceiling = min(each.cost for each in listed) + close
        return free, by_beam(Reach(close, ceiling, _WIDTH, _WIDTH), listed)

    def _read(self, free: Hypothesis, by_head: Proposals) -> tuple[list[Meaning], bool]:
        """The meanings whose sounds are closest to the free text, and whether any may be meant."""
        text = Posteriors.of_text(self._text(free), self._posteriors.lexicon, self._model)
        by_text = text.proposals(self._guide.start.state)
        is_short = len(free.tokens) <= _LONGEST_GUESS
        # Where the model is unsure, as in noise, both may have misheard much of a command.
        limits, is_unsure = self._limits, is_short and free.confidence < UNSURE
        far = limits.by_head_if_unsure if is_unsure else limits.by_head
        is_command = by_head.distance <= far or by_text.distance <= limits.by_text
        is_command = is_command or (is_short and self._fits_with_another_start(free))
        return self._meanings(by_text.sentences) if is_command or is_short else [], is_command

    def _fits_with_another_start(self, free: Hypothesis) -> bool:
        """The head's searches know no wildcards, and most such sentences begin with one verb."""
        tokens, logits, _ = self._tree.candidates(self._tree.root)
        rest = (n for n, t in enumerate(free.tokens) if n and self._phonetic.decode([t])[:1] == " ")
        after = free.tokens[next(rest, len(free.tokens)) :]
        likeliest = tokens[(-logits).argsort()[:_OTHER_STARTS]].tolist()
        return any(self._guide.meanings([token, *after]) for token in likeliest)

    def _meanings(self, proposals: list[Proposal], most: int = _MOST_PROPOSALS) -> list[Meaning]:
        """The automaton knows nothing of contexts, so some of its sentences have no meaning."""
        found: list[Meaning] = []
        least = math.inf
        for text, doubt in proposals[:_MOST_TRIED]:
            if doubt > least + _RIVAL or len(found) == most:
                break
            if own := [each for each in self._guide.meanings_of(text)[:1] if not each.wildcards]:
                found, least = _distinct([*found, *own]), min(least, doubt)
        return found

    def _written(self, meaning: Meaning, free: Hypothesis) -> list[int]:
        words = self._model.speller.tokens(meaning.text.split())
        tokens = [token for word in words for token in word]
        return reworded(free, tokens, self._phonetic)

    def _text(self, text: Hypothesis) -> str:
        return self._phonetic.decode(text.tokens)


def _distinct(meanings: list[Meaning]) -> list[Meaning]:
    intents = [meaning.intent for meaning in meanings]
    return [each for index, each in enumerate(meanings) if each.intent not in intents[:index]]
