"""With a grammar: one encode, and at most one decode, give both the free text and the verdict."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.damage import damage_of
from edge_spec.commands import replies, verdict
from edge_spec.commands.explaining import explained
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.interpreter import Interpreter, Policy, Recording
from edge_spec.commands.primer import primer_of
from edge_spec.commands.verdict import Judgement, Scored
from edge_spec.commands.voice import Likeness, Voice, print_of
from edge_spec.drafting.letters import Letters
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.engines.protocol import Encoded
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.network import Network
from edge_spec.grammar.tokens import Spelling
from edge_spec.grammar.triggers import TRIGGER
from edge_spec.options import CAUTION, OTHER_INTENTS, Caution, DecodeOptions
from edge_spec.pipeline.guided import GuidedMode
from edge_spec.pipeline.presence import is_worth_decoding
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.searching import exact
from edge_spec.pipeline.task import Decoding, Mode, Task, ended_by
from edge_spec.results import ACCEPT, REJECT, Transcript
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.text.symbols import alphabet
from edge_spec.whisper.tokenizer import Tokenizer

HOPELESS = 0.005  # a probability that a second opinion hardly ever turns into an accept


class GrammarMode:
    def __init__(self, tokenizer: Tokenizer, size: str | None, caution: Caution) -> None:
        given = caution if isinstance(caution, Mapping) else {OTHER_INTENTS: caution}
        self._tokenizer, self._cautions = tokenizer, {OTHER_INTENTS: CAUTION, **given}
        self._policy = Policy(size, self.caution, verdict.margin(max(self._cautions.values())))
        self._spelling = cache(lambda language: Spelling(tokenizer, alphabet(language)))

    def prepare(self, given: Any, language: str | None) -> Grammar:
        """A grammar, with all done that the first command would wait for."""
        sources = given if isinstance(given, list | tuple) else [given]
        grammar = given if isinstance(given, Grammar) else Grammar(*sources, language=language)
        check_cautions(self._cautions, grammar)
        if guide := self._guide(network_of(grammar), network_of(grammar)):
            guide.prepare()
        return grammar

    def interpreter(
        self,
        request: Request,
        audio: Analysis,
        encoded: Encoded,
        letters: Letters | None,
        voice: Voice | None,
    ) -> Interpreter | None:
        """None if the grammar has nothing that can be said."""
        network, asked = network_of(request.grammar), replies.question_of(request.answering)
        if not (commands := self._guide(network, network)):
            return None
        guide = asked and self._guide(replies.with_replies(network, asked.text), network)
        damage = damage_of(audio.loudness) | {"faint": float(not is_worth_decoding(audio))}
        recording = Recording(letters, audio.onset, damage, request.wake, request.called)
        if voice:
            alike = voice.likeness(print_of(encoded.audio_rows, audio.trimmed))
            recording.by_voice = Likeness(voice, alike)
        return Interpreter(recording, guide or commands, commands, self._policy)

    def by_head(self, interpreter: Interpreter) -> Decoding | None:
        if not (judgement := interpreter.by_head()):
            return None
        first = judgement.alternatives[0]
        tokens = self._tokenizer.encode(f" {first.text}")
        scores = [math.log(first.probability)] * (len(tokens) + 1)
        best = Hypothesis(tokens, scores, True, first_token_at=time.perf_counter())
        return Decoding(best, "ctc_gate", judgement=judgement)

    def primer(self, request: Request, interpreter: Interpreter | None) -> tuple[int, ...]:
        if not (interpreter and request.is_primed and interpreter.may_be_primed):
            return ()
        network = network_of(request.grammar)
        return primer_of(network, self._spelling(network.speech.language))

    def by_decoder(
        self,
        task: Task,
        request: Request,
        interpreter: Interpreter | None,
        mode: Mode,
        plain: SearchOptions,
    ) -> Decoding:
        """`plain` has the primer, and none of the request's prompt or settings."""
        if not interpreter:
            return replace(exact(task), judgement=Judgement(REJECT, "no_sentence", []))
        if request.is_plain:  # the verdict needs the model's own text, so fast mode has no part
            task = replace(task, options=plain)
            free, judgement = interpreter.by_decoder(task.tree, task.drafter)
            decoding = Decoding(free, ended_by(free, task.ctc_path), judgement=judgement)
            return mode.corrected(task, decoding) if isinstance(mode, GuidedMode) else decoding
        # A prompt or a setting sways the words, so the verdict gets its own decode.
        decoding, end = mode(task), task.options.end
        words = [token for token in decoding.best.tokens if token < end]
        task = replace(task, options=plain, settings=DecodeOptions())
        drafter = SequenceDrafter([*words, end], task.token_map)
        return replace(decoding, judgement=interpreter.by_decoder(task.tree, drafter)[1])

    def doubts(self, judgement: Judgement) -> list[Scored]:
        """Its candidates, if a second model could change the verdict."""
        judgements = [part.judgement for part in judgement.parts] or [judgement]
        firsts = (own.alternatives[:1] for own in judgements if own.verdict != ACCEPT)
        is_open = any(
            first.probability > HOPELESS and self.caution(first.intent.name) < 1
            for own in firsts
            for first in own
        )
        ranked = (each for own in judgements for each in own.ranked)
        return [each for each in ranked if is_open and not each.reading.is_incomplete]

    def settled(self, result: Transcript, request: Request) -> Transcript:
        """As the reply to an open question, and with its explanation."""
        network, asked = network_of(request.grammar), replies.question_of(request.answering)
        try:
            if result.verdict_reason == verdict.INCOMPLETE:
                first = result.alternatives[0]
                result = replies.incomplete(result, network, first.text, first.probability)
            if asked:
                result = replies.answered(result, asked, network, self.caution(asked.intent.name))
            return explained(result, network)
        except OverBudget:
            return explained(replies.unaccepted(result, REJECT, verdict.OUT_OF_BUDGET, []))

    def caution(self, intent: str) -> float:
        return self._cautions.get(intent, self._cautions[OTHER_INTENTS])

    def _guide(self, network: Network, loose: Network) -> GrammarGuide | None:
        start, spelling = network.start(), self._spelling(network.speech.language)
        return GrammarGuide(network, spelling, start, loose) if start else None


def check_cautions(caution: Caution, grammar: Grammar) -> None:
    if isinstance(caution, Mapping):
        check_intents("caution", caution.keys() - {OTHER_INTENTS}, grammar)


def check_intents(setting: str, intents: Iterable[str], grammar: Grammar) -> None:
    """A setting for a misspelled intent would silently do nothing."""
    known = {each.intent for each in network_of(grammar).every_sentence}
    if unknown := sorted(map(str, set(intents) - known - {TRIGGER})):  # triggers arrive later
        raise EdgeSpecError(
            f"{setting} names {', '.join(unknown)}, which the grammar has no intent for. "
            "Check the spelling."
        )
