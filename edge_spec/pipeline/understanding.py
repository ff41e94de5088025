"""With a grammar: the search inside it runs beside the free decode, and the two are compared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from edge_spec.drafting.draft import Draft, Drafter, Limits, merged
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.network import Network
from edge_spec.grammar.tokens import GrammarDrafter, Place, Spelling
from edge_spec.options import CAUTION, OTHER_INTENTS, Caution, DecodeOptions
from edge_spec.pipeline.decoding import Decoding, Mode, Task, ended_by, exact
from edge_spec.pipeline.grammar_guide import GrammarGuide
from edge_spec.pipeline.request import Request
from edge_spec.search import verdict
from edge_spec.search.anchoring import Ear, search_both
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.search.tree import Tree
from edge_spec.text.spoken import speech
from edge_spec.whisper.tokenizer import Tokenizer

_FORCED = 0.3  # as a row's cost: only what the grammar all but forces is drafted at this price


class Understanding:
    def __init__(self, tokenizer: Tokenizer, caution: Caution) -> None:
        self._tokenizer = tokenizer
        given = caution if isinstance(caution, Mapping) else {OTHER_INTENTS: caution}
        self._cautions = {OTHER_INTENTS: CAUTION, **given}
        self._margin = verdict.margin(max(self._cautions.values()))
        self._spelling = cache(lambda language: Spelling(tokenizer, speech(language).alphabet))

    def prepare(self, given: Any, language: str | None) -> Grammar:
        """The recognizer's own grammar, with all done that the first command would wait for."""
        sources = given if isinstance(given, list | tuple) else [given]
        grammar = given if isinstance(given, Grammar) else Grammar(*sources, language=language)
        network = network_of(grammar)
        check_cautions(self._cautions, grammar)
        if start := network.start():
            self._spelling(network.language).mask(Place(start))
        return grammar

    def __call__(
        self, task: Task, request: Request, mode: Mode, plain: Callable[[], SearchOptions]
    ) -> Decoding:
        """`plain` gives the options of a request with no prompt and no settings."""
        network = network_of(request.grammar)
        if mode is exact and request.is_plain:
            return self._search(task, network)
        # A prompt, a setting or a lenient mode sways the words, so the verdict gets its own decode.
        decoding, end = mode(task), task.options.end
        words = [token for token in decoding.best.tokens if token < end]
        drafter = SequenceDrafter([*words, end], task.token_map)
        task = replace(task, options=plain(), drafter=drafter, settings=DecodeOptions())
        return replace(decoding, judgement=self._search(task, network).judgement)

    def _search(self, task: Task, network: Network) -> Decoding:
        start, spelling = network.start(), self._spelling(network.language)
        if start is None:
            nothing = verdict.Judgement(verdict.REJECT, "no_sentence", [])
            return replace(exact(task), judgement=nothing)
        guide, own = GrammarGuide(network, spelling, start), GrammarDrafter(spelling, start)
        drafters = _Drafts(own, task.drafter), _Drafts(own, None, _FORCED)
        tree = Tree(task.session, task.options)
        ear = Ear(self._tokenizer.decode, network.speech)
        free, found = search_both(tree, guide, self._margin, ear, *drafters)
        judgement = guide.judge(found, free, self._caution)
        return Decoding(free, ended_by(free, task.ctc_path), judgement=judgement)

    def _caution(self, intent: str) -> float:
        return self._cautions.get(intent, self._cautions[OTHER_INTENTS])


def check_cautions(caution: Caution, grammar: Grammar) -> None:
    """A misspelled intent would silently get the usual caution."""
    known = {OTHER_INTENTS, *(each.intent for each in network_of(grammar).every_sentence)}
    if isinstance(caution, Mapping) and (unknown := sorted(map(str, caution.keys() - known))):
        raise EdgeSpecError(
            f"caution names {', '.join(unknown)}, which the grammar has no intent for. "
            "Check the spelling."
        )


class _Drafts:
    """The grammar drafts what it forces, and the rest too where no other drafter has a guess."""

    def __init__(self, own: GrammarDrafter, other: Drafter | None, least_cost: float = 0.0) -> None:
        self._own, self._other, self._least_cost = own, other, least_cost

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        guess = self._other.propose(text, limits) if self._other else Draft()
        cost = max(limits.row_cost, _FORCED if guess.tokens else self._least_cost)
        forced = self._own.propose(text, limits._replace(row_cost=cost))
        return merged(guess, forced) if guess.tokens else forced
