"""With a grammar: speech that is not simply one command is heard again in other ways."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.commands import one_breath, replies
from edge_spec.commands.explaining import explained
from edge_spec.grammar import missing_slots
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.pipeline.pipeline import Pipeline, Recognition
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.segments import word_units
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Transcript, added
from edge_spec.text.words import UNSPACED_LANGUAGES
from edge_spec.wake.detection import PADDING, end_of_leading_phrase
from edge_spec.wake.phrase import STOCK_PHRASES, phrase_of

CUT, AFTER_A_DOUBT = "unclear_cut", "after_doubtful_command"
_LIKELY = 0.5  # a probability
_LAST_SOUND = 0.15  # seconds by which a word may outlast its time


def understood(
    pipeline: Pipeline, samples: np.ndarray, request: Request, offset: int
) -> Recognition:
    began, speech = time.perf_counter(), _Speech(pipeline, samples, request, offset)
    first = speech.hear(samples)
    result = first.transcript
    with suppress(OverBudget):
        result = speech.settled(first)
        result = explained(result, network_of(request.grammar))
    result = replace(result, stats=added([each.stats for each in speech.results], result.stats))
    result.stats.total_ms = 1e3 * (time.perf_counter() - began)
    if request.learn and result.intent is first.transcript.intent:  # and so has the same words
        pipeline.learn(result)
    return first._replace(transcript=result)


class _Speech:
    def __init__(
        self, pipeline: Pipeline, samples: np.ndarray, request: Request, offset: int
    ) -> None:
        assert request.grammar
        self._pipeline, self._samples, self._offset = pipeline, samples, offset
        self._request, self._grammar = replace(request, learn=False), request.grammar
        self._network, self._asked = (
            network_of(request.grammar),
            replies.question_of(request.answering),
        )
        self.results: list[Transcript] = []  # of every hearing

    def hear(self, samples: np.ndarray, request: Request | None = None) -> Recognition:
        asked = None if request else self._asked
        grammar = replies.with_replies(self._grammar, asked.text) if asked else self._grammar
        heard = self._pipeline.recognize(
            samples, request or replace(self._request, grammar=grammar), self._offset
        )
        self.results.append(result := heard.transcript)
        if asked:
            result = replies.answered(
                result, asked, self._network, self._pipeline.caution(asked.intent.name)
            )
        return heard._replace(transcript=result)

    def settled(self, heard: Recognition) -> Transcript:
        if not _may_hold_more(heard):
            return heard.transcript
        self._request = replace(self._request, language=heard.transcript.language, draft=())
        if not (found := self._after_a_wake_phrase(heard)):
            return self._reread(heard)
        rest, said = found
        if one_breath.agrees(said, rest.transcript, self._network):
            return _as_heard_in(heard.transcript, self._reread(rest))
        if rest.transcript.verdict == REJECT:
            return heard.transcript
        return _as_heard_in(heard.transcript, self._doubted(rest.transcript, said))

    def _reread(self, heard: Recognition) -> Transcript:
        result = heard.transcript
        if not _may_hold_more(heard):
            return result
        if result.verdict == ACCEPT:
            return self._in_parts(result) or result
        return (
            self._corrected(result) or self._in_parts(result) or self._incomplete(result) or result
        )

    def _after_a_wake_phrase(self, heard: Recognition) -> tuple[Recognition, str] | None:
        """The rest, and its words in the whole. A phrase is cut only if the free text has it."""
        if not (self._pipeline.letters and heard.audio and heard.encoded):
            return None
        words = self._words(heard.transcript)
        for phrase in map(phrase_of, (*self._request.wake, *STOCK_PHRASES)):
            if not (count := phrase.opens(words)):
                continue
            is_exact = phrase.is_spelled("".join(words[:count]))
            given = self._pipeline, heard.audio, heard.encoded
            if (end := end_of_leading_phrase(*given, phrase, is_exact)) is not None:
                self._samples = np.pad(self._samples[end:], (PADDING, 0))
                self._offset += end - PADDING
                self._request = replace(self._request, is_excerpt=True)
                return self.hear(self._samples), "".join(words[count:]).strip()
        return None

    def _doubted(self, part: Transcript, said: str) -> Transcript:
        """A cut can add a sound to a word, or lose one. So what is heard in a part counts only if
        the whole has the same words. If those are another command, it is not even asked about."""
        verdict = REJECT if self._network.parse(said, spoken=True) else CONFIRM
        return replies.unaccepted(replace(part, free_text=said), verdict, CUT, part.alternatives)

    def _corrected(self, result: Transcript) -> Transcript | None:
        if not (found := one_breath.correction(words := self._words(result), self._network)):
            return None
        cut, meaning, is_marked = found
        sounds = self._sounds(result, words, [part for part in cut if part])
        again = (
            self.hear(np.pad(np.concatenate(sounds), PADDING), self._request).transcript
            if sounds
            else result
        )
        if again.verdict == REJECT or again.alternatives[0].intent != meaning:
            return None
        whole = _as_heard_in(result, again)
        if again.verdict == ACCEPT and is_marked:
            return whole
        return replies.unaccepted(whole, CONFIRM, "corrected", again.alternatives)

    def _in_parts(self, result: Transcript) -> Transcript | None:
        """All of them or none, since what is no command may be a condition or a "don't"."""
        words = self._words(result)
        cuts = one_breath.commands(words, self._network, strictly=result.verdict == ACCEPT)
        parts: list[Transcript] = []
        for cut, sound in zip(cuts, self._sounds(result, words, cuts), strict=False):
            request = replace(self._request, is_excerpt=True) if parts else self._request
            part = self.hear(np.pad(sound, PADDING), request).transcript
            if part.verdict == REJECT or part.alternatives[0].probability < _LIKELY:
                return None
            said = "".join(words[cut.start : cut.stop]).strip()
            if not one_breath.agrees(said, part, self._network):
                part = self._doubted(part, said)
            if parts and parts[-1].verdict != ACCEPT:  # it would run before the answer comes
                part = replies.unaccepted(part, REJECT, AFTER_A_DOUBT, part.alternatives)
            parts.append(part)
        whole = replies.unaccepted(result, REJECT, "several_commands", [])
        return replace(whole, parts=[replace(p, segments=[]) for p in parts]) if parts else None

    def _incomplete(self, result: Transcript) -> Transcript | None:
        """Its probability is that of its words, as a command of their own."""
        if not missing_slots.incomplete(self._network, result.free_text):
            return None
        own = any_sentence([result.free_text], self._network.language)
        again = self.hear(self._samples, replace(self._request, grammar=own, asks_twice=False))
        probability, rival = (
            max((each.probability for each in heard.alternatives), default=0)
            for heard in (again.transcript, result)
        )
        if probability < max(rival, _LIKELY):
            return None
        return replies.with_holes(result, self._network, result.free_text, probability)

    def _words(self, result: Transcript) -> list[str]:
        unspaced = result.language in UNSPACED_LANGUAGES
        return [each.text for each in word_units(result.tokens, self._pipeline.pieces, unspaced)]

    def _sounds(self, result: Transcript, words: list[str], cuts: list[range]) -> list[np.ndarray]:
        """The audio of each cut. Empty if the words that are timed turn out to be others."""
        if not cuts:
            return []
        settings = replace(self._request.settings, word_timestamps=True)
        draft = [*result.tokens, self._pipeline.tokenizer.end]
        segments = self.hear(
            self._samples, replace(self._request, grammar=None, draft=draft, settings=settings)
        ).transcript.segments
        timed = [word for segment in segments for word in segment.words or ()]
        if [each.word for each in timed] != words:
            return []
        starts = [round(each.start * SAMPLE_RATE) - self._offset for each in timed]
        ends = [round((each.end + _LAST_SOUND) * SAMPLE_RATE) - self._offset for each in timed]
        starts[0], ends = 0, [*map(min, ends, starts[1:]), len(self._samples)]
        return [self._samples[starts[cut[0]] : ends[cut[-1]]] for cut in cuts]


def _as_heard_in(whole: Transcript, part: Transcript) -> Transcript:
    """The part's verdict, with all the words that were said."""
    text = part.text if part.verdict == ACCEPT else whole.free_text
    heard = replace(part, free_text=whole.free_text, tokens=whole.tokens, segments=whole.segments)
    return replies.with_text(heard, text)


def any_sentence(texts: list[str], language: str) -> Grammar:
    """A grammar of just these."""
    return _one_slot(language).with_lists(said=texts)


@cache
def _one_slot(language: str) -> Grammar:
    intents = {"Said": {"data": [{"sentences": ["{said}"]}]}}
    return Grammar({"intents": intents, "lists": {"said": {"values": []}}}, language=language)


def _may_hold_more(heard: Recognition) -> bool:
    """A wildcard may have taken in a wake phrase or a second command."""
    result, judgement = heard.transcript, heard.judgement
    if not result.free_text or result.verdict_reason in (replies.DECLINED, replies.INCOMPLETE):
        return False
    return result.verdict != ACCEPT or bool(judgement and judgement.ranked[0].reading.wildcards)
