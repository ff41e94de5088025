"""What one call asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from edge_spec.errors import EdgeSpecError
from edge_spec.options import TASKS, DecodeOptions, check_choice
from edge_spec.pipeline.limits import MOST_PROMPT_TOKENS
from edge_spec.results import Transcript
from edge_spec.text.languages import closest
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.grammar.grammar import Grammar

_DEFAULTS = DecodeOptions()
_FILTERING = (
    "timestamps prefix suppress_tokens suppress_blank repetition_penalty no_repeat_ngram_size"
).split()


@dataclass(frozen=True)
class Request:
    language: str | None = None
    task: str = TASKS[0]
    prompt: Sequence[int] = ()
    draft: Sequence[int] = ()  # an earlier result, with its end-of-text
    learn: bool = True
    grammar: "Grammar | None" = None
    settings: DecodeOptions = _DEFAULTS
    wake: Sequence[str] = ()  # phrases that may come before a command
    called: str | None = None  # a wake phrase that is known to open the audio
    is_primed: bool = True  # the fit also needs examples without a primer
    answering: Transcript | None = None

    @property
    def writes_plainly(self) -> bool:
        """Whether the text is only words, with none forced or ruled out."""
        return all(getattr(self.settings, name) == getattr(_DEFAULTS, name) for name in _FILTERING)

    @property
    def is_plain(self) -> bool:
        """Whether it is also the model's unprompted, greedy text."""
        settings = self.settings
        searches = settings.beam_size > 1 or any(settings.temperatures)
        return self.writes_plainly and not (self.prompt or settings.hotwords or searches)

    @property
    def plain(self) -> "Request":
        """With nothing that could sway the words."""
        return replace(self, prompt=(), draft=(), settings=_DEFAULTS)

    @property
    def written_language(self) -> str | None:
        """That of a head's words. It writes what was said, so it has none for a translation."""
        return self.language if self.task == TASKS[0] else None

    @property
    def needs_the_decoder(self) -> bool:
        """Whether it asks for more than a command's words. A prompt alone does not."""
        return self.settings.word_timestamps or not self.writes_plainly or self.task != TASKS[0]

    def with_settings(self, tokenizer: Tokenizer, given: Mapping[str, Any]) -> "Request":
        if not given:
            return self
        request, settings = self, replace(self.settings, **given)
        if given.get("languages"):
            codes = [tokenizer.language_code(each) for each in given["languages"]]
            request, settings = replace(self, language=None), replace(settings, languages=codes)
        return replace(
            request, settings=replace(settings, suppress_tokens=tuple(settings.suppress_tokens))
        )

    def changed(
        self,
        tokenizer: Tokenizer,
        language: str | None = None,
        task: str | None = None,
        prompt: str | None = None,
        draft: Sequence[int] | None = None,
        grammar: "Grammar | Literal[False] | None" = None,
    ) -> "Request":
        """With a caller's settings, checked. None leaves one as it is."""
        request = self
        if language is not None or not tokenizer.multilingual:
            request = replace(request, language=tokenizer.language_code(language or "en"))
        if task is not None:
            check_choice("task", task, TASKS)
            if task == "translate" and not tokenizer.multilingual:
                raise EdgeSpecError("This model cannot translate. Use a model without '.en'.")
            request = replace(request, task=task)
        if prompt is not None:
            request = replace(request, prompt=tokenizer.phrase(prompt)[-MOST_PROMPT_TOKENS:])
        if draft:
            if not all(0 <= token < tokenizer.end for token in draft):
                raise EdgeSpecError("draft holds ids that are not text. Give a result's tokens.")
            request = replace(request, draft=[*draft, tokenizer.end])
        if grammar is False:
            request = replace(request, grammar=None, language=request.spoken_language(tokenizer))
        elif grammar is not None:
            request = replace(request, grammar=grammar)
        if request.grammar is not None:
            request._check_grammar(tokenizer)
        return request

    def spoken_language(self, tokenizer: Tokenizer) -> str | None:
        if self.grammar and not self.language and self.task == "transcribe":
            return tokenizer.language_code(self.grammar.language)
        return self.language

    def _check_grammar(self, tokenizer: Tokenizer) -> None:
        from edge_spec.grammar.grammar import network_of

        network = network_of(self.grammar)
        written = "en" if self.task == "translate" else self.language
        if written and network.states_language and not closest(written, [network.language]):
            raise EdgeSpecError(
                f"The grammar is in '{network.language}', and the text would be in '{written}'. "
                "Give both the same language."
            )
        tokenizer.language_code(written or network.language)


def check_answering(given: object) -> None:
    if not isinstance(given, Transcript | None):
        raise EdgeSpecError(f"answering must be an earlier result, not {given!r:.60}.")
