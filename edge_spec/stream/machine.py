"""The state machine from audio to commands, for the microphone and the servers alike.

It never recognises: it says what to recognise, and is told the result. So a caller may do that on
its own thread or await it. Which samples give a final text depends on the audio alone.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edge_spec.audio.loudness import step_powers
from edge_spec.audio.vad import FRAME, FRAME_SECONDS, SpeechDetector
from edge_spec.results import REJECT, Transcript
from edge_spec.stream.endpointing import LONG, TAIL, Endpointer, Span
from edge_spec.stream.faint import Faint
from edge_spec.stream.gate import Gate
from edge_spec.stream.lost_words import Cut, Lead
from edge_spec.stream.pauses import Pauses, is_fragment
from edge_spec.stream.playback import MARGIN
from edge_spec.text.dialogue_words import ends_in_a_denial
from edge_spec.text.words import QUESTION_MARKS
from edge_spec.wake.schedule import Excerpt, Schedule

if TYPE_CHECKING:
    from edge_spec.wake.detection import Detection

_PARTIAL_SECONDS = 0.5
_PARTIAL_SHARE = 1 / 3  # of the time, at most, so that a slow model still keeps up
SAMPLE_BYTES = 4
_LONGEST_DICTATION = round(600 / FRAME_SECONDS)
_HEAD_START = 3  # times the last recognition's time, before a pause is long enough


class Attempt(NamedTuple):
    """Audio to recognise."""

    span: Span
    end: int  # in samples; at the end of a stream it may lie inside a frame
    speaking: bool  # the speech goes on, so this is half a command


class Final(NamedTuple):
    span: Span
    transcript: Transcript
    samples: np.ndarray
    follows_a_cut: bool = False  # whether its start may have been cut away


class Stream:
    def __init__(self, endpointer: Endpointer, exact: bool, sleep: Schedule | None = None) -> None:
        """`exact` says that a draft cannot change the recognizer's result."""
        self.endpointer, self._exact = endpointer, exact
        self.gate = Gate(endpointer, sleep)
        self._detector, self._faint = SpeechDetector(), Faint()
        self._audio = bytearray()  # float32 samples, from `_first` on
        self._first = self.received = 0  # in samples of the stream
        self._ending = self._is_cut = False  # the latter: the command has ended for its length
        self._ended: Attempt | None = None
        self._results: dict[Attempt, Transcript] = {}  # of the current command, the latest last
        self._pauses = Pauses(endpointer.pause, endpointer.pause)
        self._ends_commands = False
        self._leads: dict[int, Lead] = {}  # the latest wake phrase, by the frame after it
        self._encodes = 0  # for this command, with those that have been of no use
        self._last_seconds = math.inf  # of a recognition
        self.continued: Callable[[Transcript, Transcript], Transcript] | None = None  # a dictation
        self._note: tuple[Span, Callable[[Transcript], Transcript]] | None = None  # one so far
        self.judged = False  # whether whole commands are searched in a grammar

    @property
    def latest(self) -> tuple[Attempt, Transcript] | None:
        return next(reversed(self._results.items()), None)

    @property
    def is_dictating(self) -> bool:
        """Whether the audio in hand is the rest of a long dictation, and so holds no command."""
        return self._note is not None

    def expect(self, pauses: Pauses, judged: bool) -> None:
        """End commands by these pauses. What was recognised for another grammar is forgotten."""
        self._pauses, self.judged, self._ends_commands, self._results = pauses, judged, True, {}
        self.endpointer.pause, self.endpointer.commands_only = pauses.thinking, judged
        self.gate.hears_over_talk = judged or bool(self.gate.sleep)
        self.gate.has_urgent = bool(pauses.at_once)

    def feed(self, samples: np.ndarray) -> None:
        if not self._ended:
            unneeded = max(self.gate.needed_from * FRAME - self._first, 0)
            del self._audio[: unneeded * SAMPLE_BYTES]
            self._first += unneeded
        rated = self.received - self.received % FRAME
        self._audio += samples.tobytes()
        self.received += len(samples)
        powers = step_powers(self._slice(rated, self.received), FRAME)
        chances = self._detector.feed(samples, skipped=self.gate.is_still(powers))
        for chance, power in zip(chances.tolist(), powers.tolist(), strict=True):
            raised = self._faint.raised(chance, power)
            self.gate.frames.append(
                (raised if self.judged and not self.gate.sleep else chance, power)
            )

    def end(self) -> None:
        """End the command in hand with the audio so far, without waiting for a pause."""
        self._ending = True

    def advance(self) -> Attempt | Excerpt | Final | None:
        """The next finished command, or audio that must be heard first. None: feed more."""
        while not self._ended or self._carries_on(self._ended):
            if attempt := self._checkpoint():
                if attempt not in self._results:
                    return attempt
                if self._has_ended(attempt.span, self._results[attempt]):
                    self.endpointer.finish()
                    self._ended = attempt
                    break
            if not self.gate.frames:
                break
            if isinstance(step := self.gate.step(), Excerpt):
                return step
            if step:
                self._ended, self._is_cut = (
                    _paused(step),
                    self.endpointer.position - step.start >= LONG,
                )
        if not self._ended and self._ending:
            self._ending = False
            if span := self.endpointer.close():
                cut_short = span.end < span.speech_end + TAIL
                self._ended = Attempt(span, self.received if cut_short else span.end * FRAME, False)
        return self._ended and self._final(self._ended)

    def optional(self, partials: bool, early: bool) -> Attempt | None:
        """What is worth recognising while the command is open: it may be the final, or draft it."""
        span, quiet, latest = self.endpointer.current, self.endpointer.quiet, self.latest
        if span is None or self._ended or self.gate.playback.overlaps(span):
            return None
        since, busy = span.speech_start, 0.0
        if latest:
            since, busy = latest[0].span.end, latest[1].stats.total_ms / 1e3
        waited = (self.endpointer.position - since) * FRAME_SECONDS
        if quiet >= TAIL:
            # If nothing is to be shown, the result is needed only once the pause is long enough.
            left = (self._pauses.usual - quiet) * FRAME_SECONDS
            is_due = partials or left <= _HEAD_START * self._last_seconds + 2 * FRAME_SECONDS
            attempt = _paused(span)
            return attempt if early and is_due and attempt not in self._results else None
        due = partials and not quiet and waited >= max(_PARTIAL_SECONDS, busy / _PARTIAL_SHARE)
        return Attempt(span, span.end * FRAME, speaking=True) if due else None

    def samples(self, wanted: Attempt | Excerpt) -> np.ndarray:
        start = wanted.start if isinstance(wanted, Excerpt) else wanted.span.start * FRAME
        return self._slice(start, wanted.end)

    def lead_of(self, attempt: Attempt) -> Lead | None:
        """The wake phrase that a command runs on from."""
        is_judged = self.judged and not attempt.speaking
        return self._leads.get(attempt.span.start) if is_judged and self.gate.runs_on else None

    def sighted(self, glance: Excerpt, found: "Detection | None") -> Span | None:
        """What a glance has shown. If that wakes the stream, the phrase's frames."""
        assert self.gate.sleep
        if found and not found.is_confirmed:
            self.gate.sleep.look_again()
        if not found or not found.is_confirmed:
            return None
        start, end = ((glance.start + each) // FRAME for each in (found.start, found.end))
        self.gate.wake(start, end + 1)
        cut, self._results = self.endpointer.position, {}
        self._leads = {cut: Lead(found.phrase, self._slice(start * FRAME, cut * FRAME))}
        return Span(start, end, start, end)

    def draft(self, attempt: Attempt) -> list[int] | None:
        # Where a draft can change the words, half a word must not sway a final.
        # Drafts also decide which texts a grammar search gets to, so there they must not vary.
        harmless = attempt.speaking or (self._exact and not self.judged)
        return self.latest[1].tokens if self.latest and harmless else None

    def resolve(self, attempt: Attempt, transcript: Transcript) -> None:
        self._encodes += transcript.stats.encodes
        transcript = self._note[1](transcript) if self._note else transcript
        until = attempt.span.speech_end  # results from before the speech resumed are of no more use
        self._results = {a: t for a, t in self._results.items() if a.span.speech_end == until}
        self._results[attempt], self._last_seconds = transcript, transcript.stats.total_ms / 1e3

    def follows_a_cut(self, attempt: Attempt, heard: Transcript) -> bool:
        span = attempt.span
        cuts = self.gate.cuts_before(span, self._level(attempt))
        if not self.judged:  # nothing can be asked about, so only a sure loss within a pause counts
            cuts = [each for each in cuts if span.speech_start - each.end < self._pauses.usual]
        needs_proof = self._is_urgent(heard) or not self.judged
        return any(each.is_the_speakers or not needs_proof for each in cuts)

    def _carries_on(self, ended: Attempt) -> bool:
        """Whether a dictation goes on. If so, its words so far are kept and its audio is let go."""
        heard, first = self._results.get(ended), self._note[0] if self._note else ended.span
        is_open = self._is_cut and ended.span.end - first.start < _LONGEST_DICTATION
        if not (heard and heard.dictating and is_open and self.continued):
            return False
        self._note = first, partial(self.continued, heard)
        self.endpointer.carry_on(ended.span)
        self._ended, self._results, self._is_cut = None, {}, False
        return True

    def _final(self, ended: Attempt) -> Attempt | Final:
        if ended not in self._results:
            return ended
        heard = self._results[ended]
        # The longest reading comes first, so a word is only given up if no command has it.
        has_more = heard.verdict == REJECT or heard.verdict_reason == "speech_left_over"
        if has_more and (span := self.gate.without_last_words(ended.span)):
            self._ended = Attempt(span, span.end * FRAME, speaking=False)
            return self._final(self._ended)
        gate, span = self.gate, ended.span
        stats = replace(heard.stats, encodes=self._encodes)
        heard = replace(heard, stats=stats, parts=[replace(p, stats=stats) for p in heard.parts])
        final = Final(span, heard, self.samples(ended), self.follows_a_cut(ended, heard))
        if self._note:
            final = final._replace(
                span=replace(self._note[0], end=span.end, speech_end=span.speech_end)
            )
        self._ended, self._results, self._encodes = None, {}, 0
        self._note, self._is_cut, self.endpointer.pause = None, False, self._pauses.thinking
        if gate.playback.overlaps(span):
            if not self._is_urgent(heard) or gate.playback.frames(span):
                self._set_aside(span, heard)
                return final._replace(transcript=replace(heard, text=""))
        elif is_fragment(heard, span):
            self.endpointer.keep_as_fragment()
            gate.cuts.append(Cut(span.speech_end, level=self._level(ended)))  # if talk ends it
            gate.rest(stays_awake=True)
        elif heard.text:
            gate.rest()
        elif self.judged:  # it may have been a whispered "do not"
            self.endpointer.keep_as_fragment()
        return final

    def _set_aside(self, span: Span, heard: Transcript) -> None:
        """Speech that is taken for the device's own may hold the speaker's words as well."""
        gate, words = self.gate, heard.free_text
        if not words or heard.intent:  # a whole command leaves no word over
            return
        is_late, is_question = (
            gate.playback.is_followed_by(span),
            words.endswith(QUESTION_MARKS),
        )
        if is_late and not (is_question and gate.playback.is_on(span.speech_start)):
            gate.cuts.append(Cut(span.speech_end))
            gate.ask(None)
        elif is_question:
            return
        elif ends_in_a_denial(words):
            gate.cuts.append(Cut(span.speech_end))
        else:
            gate.cuts.append(Cut(span.speech_end, self._pauses.usual, is_the_speakers=False))

    def _is_urgent(self, heard: Transcript) -> bool:
        return bool(heard.intent and heard.intent.name in self._pauses.at_once)

    def _level(self, attempt: Attempt) -> float:
        return float(step_powers(self.samples(attempt), FRAME).max(initial=0))

    def _checkpoint(self) -> Attempt | None:
        """The audio whose meaning decides whether the pause so far ends the command."""
        span, pauses = self.endpointer.current, self._pauses
        if not span or not self._ends_commands:
            return None
        is_due = pauses.at_once and self.endpointer.quiet == TAIL
        return _paused(span) if is_due or self.endpointer.has_paused(pauses.usual) else None

    def _has_ended(self, span: Span, heard: Transcript) -> bool:
        frames = self._pauses.after(heard)
        if self.gate.playback.is_on(span.speech_end):  # see whether the sound ends with it
            frames = max(frames, MARGIN)
        if heard.intent and frames > TAIL and self.gate.follows_talk(span):
            frames = max(frames, self._pauses.for_talk)
        self.endpointer.pause = max(frames, self._pauses.thinking)
        return frames == TAIL or self.endpointer.has_paused(frames)

    def _slice(self, start: int, end: int) -> np.ndarray:
        first, last = ((at - self._first) * SAMPLE_BYTES for at in (start, end))
        return np.frombuffer(self._audio[first:last], np.float32)


def _paused(span: Span) -> Attempt:
    return Attempt(span, span.end * FRAME, speaking=False)
