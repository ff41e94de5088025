"""The step on a finished result: ask about a paraphrase, and keep its wording after a "yes"."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from edge_spec.commands.replies import unaccepted
from edge_spec.commands.utterance import NEAR_A_PHRASE, opening_words
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.network import Network
from edge_spec.options import PathLike
from edge_spec.paraphrases.remembered import with_wordings
from edge_spec.paraphrases.suggesting import index_of, suggestions
from edge_spec.paraphrases.table import Table
from edge_spec.paraphrases.values import words_of
from edge_spec.results import ACCEPT, CONFIRM, PARAPHRASE, REJECT, Alternative, Transcript, Wording

# Any other reason says what the speech was, or why its words cannot be trusted.
_OPEN = ("far_from_free_text", "speech_left_over", "no_sentence", "caution", "other_meaning")
_KEPT_GRAMMARS = 8
_log = logging.getLogger(__name__)


class Paraphraser:
    def __init__(self, file: PathLike | None, grammar: Grammar | None) -> None:
        self._table = None if file is None else Table(file)
        self._rows: tuple[Wording, ...] = ()
        self._extended = lru_cache(_KEPT_GRAMMARS)(lambda each: with_wordings(each, self._rows))
        self._failed: set[str] = set()  # languages
        if grammar and grammar.intents:  # a fault shows now, and the first question does not wait
            index_of(network_of(self.extended(grammar)))

    def extended(self, grammar: Grammar) -> Grammar:
        """With the wordings that the file has at this moment."""
        if self._table and (rows := self._table.rows()) != self._rows:
            self._rows = rows
            self._extended.cache_clear()
        return self._extended(grammar)

    def reconsidered(
        self, result: Transcript, grammar: Grammar, asked: Transcript | None, wake: Sequence[str]
    ) -> Transcript:
        network = network_of(grammar)
        with suppress(OverBudget):
            if asked and asked.wording and _is_about(result, asked):
                return _as_a_reply(result, asked)
            if result.verdict != ACCEPT and result.verdict_reason in _OPEN and result.free_text:
                began, result = time.perf_counter(), self._suggested(result, network, wake)
                result.stats.total_ms += 1e3 * (time.perf_counter() - began)
        return result

    def keep(self, final: Transcript) -> None:
        if self._table and final.verdict == ACCEPT and final.wording:
            self._table.add(final.wording)

    def _suggested(self, result: Transcript, network: Network, wake: Sequence[str]) -> Transcript:
        if network.language in self._failed:
            return result
        try:
            found = suggestions(network, _after_a_call(result.free_text, wake, network))
        except OverBudget:
            raise
        except EdgeSpecError as error:  # a server meets its languages one by one, and must go on
            self._failed.add(network.language)
            _log.warning("%s", error)
            return result
        if not found or not (first := found[0]).wording or _is_better(result, first.alternative):
            return result
        text, alternatives = first.alternative.text, [each.alternative for each in found]
        if not first.missing:
            return replace(_asked_about(result, alternatives), wording=first.wording)
        why = f'The command "{text}" needs a valid value for {" or ".join(first.missing)}.'
        result = unaccepted(result, REJECT, "incomplete", alternatives[:1])
        return replace(result, missing=first.missing, wording=first.wording, explanation=why)


def _asked_about(result: Transcript, alternatives: list[Alternative]) -> Transcript:
    why = f'No template has these words, but they may mean "{alternatives[0].text}".'
    return replace(unaccepted(result, CONFIRM, PARAPHRASE, alternatives), explanation=why)


def _is_better(result: Transcript, suggestion: Alternative) -> bool:
    """Whether the doubted sentence is. The sound may hold a value that the free text misspells."""
    if result.verdict != CONFIRM or (own := result.alternatives[0]).intent == suggestion.intent:
        return False
    has_more = own.intent.slots.keys() - suggestion.intent.slots.keys()
    is_fuller = own.intent.name == suggestion.intent.name and bool(has_more)
    return is_fuller or own.probability >= suggestion.probability


def _is_about(result: Transcript, asked: Transcript) -> bool:
    """Whether a result goes on with the command that was asked about."""
    if not (result.alternatives and asked.alternatives):
        return False
    ours, theirs = result.alternatives[0].intent, asked.alternatives[0].intent
    if asked.missing:
        return ours.name == theirs.name and bool(result.verdict != REJECT or result.missing)
    is_unsure_yes = result.verdict == CONFIRM and result.verdict_reason == "caution"
    return ours == theirs and (result.verdict == ACCEPT or is_unsure_yes)


def _as_a_reply(result: Transcript, asked: Transcript) -> Transcript:
    if not asked.missing:
        # To say the command again in the grammar's words is not to confirm the wording.
        is_whole = asked.verdict_reason in (PARAPHRASE, "caution")  # and has not lost its start
        return replace(result, wording=asked.wording) if result.is_reply and is_whole else result
    if result.missing:
        return replace(result, wording=asked.wording)
    # A value is no "yes". The wording is not kept, since alone it would still lack that value.
    is_plain = result.verdict == ACCEPT or result.verdict_reason == "caution"
    return _asked_about(result, result.alternatives) if is_plain else result


def _after_a_call(text: str, phrases: Sequence[str], network: Network) -> str:
    words = [word.text for word in words_of(text, network.speech.alphabet)]
    distance, count = min((opening_words(each, words) for each in phrases), default=(0, 0))
    return "".join(words[count:]) if distance <= NEAR_A_PHRASE else text
