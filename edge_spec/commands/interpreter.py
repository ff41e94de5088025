"""The steps of understanding, in order: candidates, their meanings, evidence, and a verdict."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from edge_spec.commands.anchoring import PhoneticKey
from edge_spec.commands.candidates import Candidates, beside_free, near_free
from edge_spec.commands.guide import GrammarGuide, Sentences
from edge_spec.commands.judge import Judge, Recording
from edge_spec.commands.proposing import Proposer
from edge_spec.commands.shortlist import reworded, scored
from edge_spec.commands.verdict import OUT_OF_BUDGET, Judgement
from edge_spec.drafting.draft import Draft, Drafter, Limits, merged
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.network import Network
from edge_spec.grammar.tokens import GrammarDrafter, Place, Spelling
from edge_spec.results import REJECT
from edge_spec.search.constrained import Reach
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.text.symbols import alphabet
from edge_spec.whisper.tokenizer import Tokenizer

_NEAREST = Reach(margin=3.0, ceiling=40.0)
_FORCED = 0.3  # as a row's cost: only what the grammar all but forces is drafted at this price


class Interpreter:
    def __init__(self, tokenizer: Tokenizer, size: str | None = None) -> None:
        """`size` names the model's weights."""
        self._tokenizer, self._size = tokenizer, size
        self._spelling = cache(lambda language: Spelling(tokenizer, alphabet(language)))

    def prepare(self, sentences: Sentences) -> None:
        """Do now what the first command would otherwise wait for."""
        if start := sentences.start():
            self._spelling(sentences.speech.language).mask(Place(start))

    def interpret(
        self,
        recording: Recording,
        network: Network,
        drafter: Drafter | None,
        caution: Callable[[str], float],
        margin: float,
    ) -> tuple[Hypothesis, Judgement]:
        """The free text, and the verdict on it."""
        tree = recording.tree
        if (start := network.start()) is None:
            return tree.run(greedy(tree, drafter))[0][0], Judgement(REJECT, "no_sentence", [])
        guide, phonetic = self._parts(network, start)
        own = GrammarDrafter(self._spelling(network.speech.language), start)
        drafters = _Drafts(own, drafter), _Drafts(own, None, _FORCED)
        judge = Judge(recording, guide, phonetic, self._size, caution)
        if judge.posteriors:
            with suppress(OverBudget):  # the beam will say so
                return Proposer(tree, guide, phonetic, judge.posteriors).search(
                    margin, judge, *drafters
                )
        candidates = beside_free(tree, guide, margin, phonetic, *drafters)
        return candidates.free, judge(candidates)

    def rescore(
        self,
        recording: Recording,
        network: Network,
        earlier: Judgement,
        decode: Callable[[Sequence[int]], str],
        caution: Callable[[str], float],
    ) -> Judgement:
        """Another model's candidates and this one's free text, with no search. `decode` is the
        other model's."""
        tree, start = recording.tree, network.start()
        assert start
        guide, phonetic = self._parts(network, start)
        spellings = (decode(each.reading.spellings[0].tokens) for each in earlier.ranked)
        texts = list(map(self._tokenizer.encode, dict.fromkeys(spellings)))
        ((free,),) = tree.run(greedy(tree, SequenceDrafter([*texts[0], tree.options.end])))
        texts = [reworded(free, text, phonetic) for text in texts] + texts[:1]
        found = scored(tree, free, [free.tokens] * free.finished + texts, math.inf, phonetic)
        judge = Judge(recording, guide, phonetic, self._size, caution, earlier.ranked)
        again = judge(Candidates(free, found, earlier.reason != OUT_OF_BUDGET))
        return again if again.ranked else earlier

    def nearest(
        self, tree: Tree, sentences: Sentences, free: Hypothesis, drafter: Drafter | None
    ) -> Hypothesis | None:
        """The sentence that comes closest to a free text that is already known."""
        if (start := sentences.start()) is None:
            return None
        guide, phonetic = self._parts(sentences, start)
        drafter = SequenceDrafter([*free.tokens, tree.options.end], drafter)
        _, found, is_complete = near_free(tree, guide, _NEAREST, phonetic, free, drafter)
        return found[0] if found and is_complete else None

    def _parts(self, sentences: Sentences, start: State) -> tuple[GrammarGuide, PhoneticKey]:
        guide = GrammarGuide(sentences, self._spelling(sentences.speech.language), start)
        return guide, PhoneticKey(self._tokenizer.decode, sentences.speech)


class _Drafts:
    """The grammar drafts what it forces, and the rest too where no other drafter has a guess."""

    def __init__(self, own: GrammarDrafter, other: Drafter | None, least_cost: float = 0.0) -> None:
        self._own, self._other, self._least_cost = own, other, least_cost

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        guess = self._other.propose(text, limits) if self._other else Draft()
        cost = max(limits.row_cost, _FORCED if guess.tokens else self._least_cost)
        try:
            forced = self._own.propose(text, limits._replace(row_cost=cost))
        except OverBudget:  # the free decode goes on without the grammar
            return guess
        return merged(guess, forced) if guess.tokens else forced
