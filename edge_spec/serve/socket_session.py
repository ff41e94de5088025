"""One client's `Listener`. All of this runs on the thread that recognises."""

from contextlib import ExitStack
from typing import Any, cast

from edge_spec.grammar.grammar import Grammar
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript
from edge_spec.serve.service import Refusal, Service
from edge_spec.serve.socket_messages import Answering, ChangeGrammar, Settings, Speaking
from edge_spec.stream.listener import Heard, Listener


class _ClientsRecognizer:
    """The server's recognizer, in one client's language."""

    def __init__(self, recognizer: Recognizer, language: str | None) -> None:
        self._recognizer, self._language, self.learns = recognizer, language, False

    def transcribe(self, *arguments: Any, **options: Any) -> Transcript:
        return self._recognizer.transcribe(*arguments, language=self._language, **options)

    def learn(self, result: Transcript) -> None:
        if self.learns:
            self._recognizer.learn(result)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._recognizer, name)


class Session:
    def __init__(self, service: Service, settings: Settings) -> None:
        policy = service.policy
        if settings.wake and not policy.takes_phrases:
            message = "With this model, the server must be started with --wake to hear a phrase."
            raise Refusal(400, "unsupported_value", message)
        self._service, self._language = service, service.stream_language(settings.language)
        self._recognizer = _ClientsRecognizer(service.recognizer, self._language)
        self._listener = Listener(
            cast(Recognizer, self._recognizer),
            settings.sample_rate,
            pause_ms=policy.pause_ms,
            at_once=policy.at_once or None,
            wake=settings.wake or None,
            partials=settings.partials,
        )
        self._sound: ExitStack | None = None  # open while the device plays one
        self._last: Heard | None = None
        self._use(service.grammar_in(self._language), ChangeGrammar())

    @property
    def in_command(self) -> bool:
        return self._listener.in_command

    def feed(self, pcm: bytearray) -> list[Heard]:
        # Home Assistant's names may have changed.
        if (
            not self.in_command
            and (now := self._service.grammar_in(self._language)) is not self._base
        ):
            self._use(now, self._change)
        return self._noted(self._listener.feed(pcm))

    def flush(self) -> list[Heard]:
        return self._noted(self._listener.flush())

    def change_grammar(self, change: ChangeGrammar) -> None:
        if (base := self._service.grammar_in(self._language)) is None:
            message = "The server has no grammar in this language. Start it with --grammar."
            raise Refusal(400, "no_grammar", message)
        self._use(base, change)

    def await_reply(self, message: Answering) -> None:
        if self._last is None:
            raise Refusal(400, "nothing_to_answer", "There has been no final result to reply to.")
        if message.end is not None and abs(message.end - self._last.end) > 0.001:
            raise Refusal(409, "stale_question", "That result is not the last one. Ask nothing.")
        self._listener.answering = self._last.transcript

    def mark_sound(self, message: Speaking) -> None:
        if message.on and not self._sound:
            self._sound = ExitStack()
            self._sound.enter_context(self._listener.speaking())
        elif self._sound and not message.on:
            self._sound.close()
            self._sound = None

    def _use(self, base: Grammar | None, change: ChangeGrammar) -> None:
        """All of the change or none of it."""
        grammar = base.with_lists(**change.lists) if base and change.lists else base
        if grammar and change.only is not None:
            grammar = grammar.only(*change.only)
        self._listener.grammar = grammar
        self._base, self._change = base, change
        # What is learned is drafted for every client, so one client's values must stay out of it.
        is_judged = bool(grammar) or not self._service.grammars
        self._recognizer.learns = self._service.policy.learns and is_judged and not change.lists

    def _noted(self, results: list[Heard]) -> list[Heard]:
        for heard in results:
            # Of several commands in a breath, the question is about the one that held up the rest.
            if heard.final and heard.transcript.verdict_reason != "after_doubtful_command":
                self._last = heard
        return results
