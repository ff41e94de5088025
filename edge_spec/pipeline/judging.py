"""With a grammar: one decode gives both the free text and the verdict on it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from edge_spec.commands import verdict
from edge_spec.commands.interpreter import Interpreter
from edge_spec.commands.judge import Recording
from edge_spec.commands.verdict import Judgement
from edge_spec.commands.voice import Likeness, print_of
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.triggers import TRIGGER
from edge_spec.options import CAUTION, OTHER_INTENTS, Caution, DecodeOptions
from edge_spec.pipeline.guided import GuidedMode
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.task import Decoding, Mode, Task, ended_by
from edge_spec.results import ACCEPT
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.whisper.tokenizer import Tokenizer

HOPELESS = 0.005  # a probability that a second opinion hardly ever turns into an accept


class Judging:
    def __init__(self, tokenizer: Tokenizer, size: str | None, caution: Caution) -> None:
        self._interpreter = Interpreter(tokenizer, size)
        given = caution if isinstance(caution, Mapping) else {OTHER_INTENTS: caution}
        self._cautions = {OTHER_INTENTS: CAUTION, **given}
        self._margin = verdict.margin(max(self._cautions.values()))

    def prepare(self, given: Any, language: str | None) -> Grammar:
        """A grammar, with all done that the first command would wait for."""
        sources = given if isinstance(given, list | tuple) else [given]
        grammar = given if isinstance(given, Grammar) else Grammar(*sources, language=language)
        self._interpreter.prepare(network_of(grammar))
        return grammar

    def check(self, grammar: Grammar) -> None:
        check_cautions(self._cautions, grammar)

    def __call__(
        self, task: Task, request: Request, mode: Mode, plain: Callable[[], SearchOptions]
    ) -> Decoding:
        """`plain` gives the options of a request with no prompt and no settings."""
        if request.is_plain:  # the verdict needs the model's own text, so fast mode has no part
            decoding = self._search(task, request)
            return mode.corrected(task, decoding) if isinstance(mode, GuidedMode) else decoding
        # A prompt or a setting sways the words, so the verdict gets its own decode.
        decoding, end = mode(task), task.options.end
        words = [token for token in decoding.best.tokens if token < end]
        drafter = SequenceDrafter([*words, end], task.token_map)
        task = replace(task, options=plain(), drafter=drafter, settings=DecodeOptions())
        return replace(decoding, judgement=self._search(task, request).judgement)

    def is_doubtful(self, judgement: Judgement) -> bool:
        """Whether a second model could change the verdict."""
        if judgement.verdict == ACCEPT or not judgement.alternatives:
            return False
        first = judgement.alternatives[0]
        return first.probability > HOPELESS and self.caution(first.intent.name) < 1

    def rescore(
        self, task: Task, request: Request, earlier: Judgement, tokenizer: Tokenizer
    ) -> Judgement:
        """As the second model. `tokenizer` is the first one's."""
        given = _recording(task, request), network_of(request.grammar), earlier, tokenizer.decode
        return self._interpreter.rescore(*given, self.caution)

    def _search(self, task: Task, request: Request) -> Decoding:
        recording, network = _recording(task, request), network_of(request.grammar)
        settings = task.drafter, self.caution, self._margin
        free, judgement = self._interpreter.interpret(recording, network, *settings)
        return Decoding(free, ended_by(free, task.ctc_path), judgement=judgement)

    def caution(self, intent: str) -> float:
        return self._cautions.get(intent, self._cautions[OTHER_INTENTS])


def _recording(task: Task, request: Request) -> Recording:
    assert task.audio and task.encoded
    recording = Recording(task.tree, 0.0 if request.is_excerpt else task.audio.onset, task.letters)
    if not task.voice:
        return recording
    alike = task.voice.likeness(print_of(task.encoded.audio_rows, task.audio.trimmed))
    return recording._replace(by_voice=Likeness(task.voice, alike))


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
