"""The steps of understanding, in order: candidates, their meanings, evidence, and a verdict."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

from edge_spec.drafting.draft import Draft, Drafter, Limits, merged
from edge_spec.drafting.letters import Letters
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.grammar.tokens import GrammarDrafter, Place, Spelling
from edge_spec.results import ACCEPT, REJECT
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.text.sounds import begins_like
from edge_spec.text.symbols import alphabet
from edge_spec.understanding import verdict
from edge_spec.understanding.anchoring import Ear
from edge_spec.understanding.beam import Reach
from edge_spec.understanding.candidates import Candidates, beside_free, near_free
from edge_spec.understanding.evidence import examine
from edge_spec.understanding.guide import GrammarGuide, Sentences
from edge_spec.understanding.proposing import Proposer
from edge_spec.understanding.verdict import OUT_OF_BUDGET, Judgement, Reading
from edge_spec.whisper.tokenizer import Tokenizer

_NEAREST = Reach(margin=3.0, ceiling=40.0)
_FORCED = 0.3  # as a row's cost: only what the grammar all but forces is drafted at this price


class Interpreter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._spelling = cache(lambda language: Spelling(tokenizer, alphabet(language)))

    def prepare(self, sentences: Sentences) -> None:
        """Do now what the first command would otherwise wait for."""
        if start := sentences.start():
            self._spelling(sentences.speech.language).mask(Place(start))

    def interpret(
        self,
        tree: Tree,
        sentences: Sentences,
        drafter: Drafter | None,
        caution: Callable[[str], float],
        margin: float,
        letters: Letters | None = None,
    ) -> tuple[Hypothesis, Judgement]:
        """The free text, and the verdict on it."""
        if (start := sentences.start()) is None:
            return tree.run(greedy(tree, drafter))[0][0], Judgement(REJECT, "no_sentence", [])
        guide, ear = self._parts(sentences, start)
        own = GrammarDrafter(self._spelling(sentences.speech.language), start)
        drafters = _Drafts(own, drafter), _Drafts(own, None, _FORCED)
        judge = partial(_judged, guide, ear, caution)
        if letters:
            with suppress(OverBudget):  # the beam will say so
                return Proposer(tree, guide, ear, letters).search(margin, judge, *drafters)
        candidates = beside_free(tree, guide, margin, ear, *drafters)
        return candidates.free, judge(candidates)

    def nearest(
        self, tree: Tree, sentences: Sentences, free: Hypothesis, drafter: Drafter | None
    ) -> Hypothesis | None:
        """The sentence that comes closest to a free text that is already known."""
        if (start := sentences.start()) is None:
            return None
        guide, ear = self._parts(sentences, start)
        drafter = SequenceDrafter([*free.tokens, tree.options.end], drafter)
        _, found, is_complete, _ = near_free(tree, guide, _NEAREST, ear, free, drafter)
        return found[0] if found and is_complete else None

    def _parts(self, sentences: Sentences, start: State) -> tuple[GrammarGuide, Ear]:
        guide = GrammarGuide(sentences, self._spelling(sentences.speech.language), start)
        return guide, Ear(self._tokenizer.decode, sentences.speech)


def _judged(
    guide: GrammarGuide, ear: Ear, caution: Callable[[str], float], candidates: Candidates
) -> Judgement:
    free, found, is_complete, unheard = candidates
    heard = ear.decode(free.tokens).strip()
    try:
        pairs = [(each, meaning) for each in found for meaning in guide.meanings(each.tokens)]
        if not pairs:
            reason = "no_sentence" if is_complete else OUT_OF_BUDGET
            return Judgement(REJECT, reason, [], guide.can_go_on(heard))
        readings = [
            Reading(m.text, m.intent, _choice(m), each.cost, free.score - each.score)
            for each, m in pairs
        ]
        evidence = examine(*pairs[0], free, ear)._replace(unheard=unheard)
        intents = [readings[0].intent.name]
        if delayed := readings[0].intent.slots.get(DELAYED_COMMAND):  # it must be a command too
            intents += [each.intent.name for each in guide.meanings_of(str(delayed))]
            evidence = evidence._replace(wildcard_sureness=float(len(intents) > 1))
        judgement = verdict.judge(readings, evidence, max(map(caution, intents)), is_complete)
        best = pairs[0][0].tokens
        can_go_on = guide.can_go_on(ear.decode(best).strip())
        if judgement.verdict != ACCEPT:  # the free text may be, or sound like, a sentence's start
            said, sounds = ear.sounds(best), ear.sounds(free.tokens)
            is_near = (can_go_on or len(sounds) < len(said)) and begins_like(said, sounds)
            can_go_on = is_near or guide.can_go_on(heard, wildcards=False)
    except OverBudget:
        return Judgement(REJECT, OUT_OF_BUDGET, [], False)
    return judgement._replace(can_go_on=can_go_on)


def _choice(meaning: Meaning) -> object:
    free = dict.fromkeys(piece.slot for piece in meaning.wildcards)
    return meaning.intent.name, meaning.intent.slots | free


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
