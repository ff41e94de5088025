"""The path of one utterance: the gate, and else the free text, its N-best lists and a verdict."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from edge_spec.commands.changes import Worded
from edge_spec.commands.dictating import dictated_words, fixed_parts, past_the_opening, without
from edge_spec.commands.evidence import examine
from edge_spec.commands.forms import AnyForm
from edge_spec.commands.gate import Nominee, nominee_of
from edge_spec.commands.guide import Drafts, GrammarGuide
from edge_spec.commands.head_evidence import damped
from edge_spec.commands.nbest import NBest, Reading, readings_of
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.posteriors import Posteriors, worst_stretch
from edge_spec.commands.primer import has_more_before, is_within_reach, within_the_sound
from edge_spec.commands.proposing import Candidates, Proposer
from edge_spec.commands.scoring import Scorer
from edge_spec.commands.turn import chance_of_more
from edge_spec.commands.utterance import Clause, Utterance
from edge_spec.commands.verdict import (
    FAR,
    OUT_OF_BUDGET,
    UNFINISHED,
    Judgement,
    Part,
    Scored,
    is_a_part,
    judge,
)
from edge_spec.commands.voice import Likeness
from edge_spec.commands.weights import (
    SEARCH,
    SECOND,
    WITH_PHONEMES,
    Opinions,
    columns,
    gate_of,
    head_of,
    log_odds,
    weights_of,
)
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.general_head import Logits
from edge_spec.drafting.letters import EARLY, Letters
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.drafting.spelling import Word
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.results import ACCEPT, CONFIRM, REJECT
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy, likeliest
from edge_spec.search.tree import Tree
from edge_spec.text.languages import family
from edge_spec.text.sounds import begins_like
from edge_spec.text.spoken import speech
from edge_spec.text.words import capitalised

_TRUST = 0.85  # that the model writes a proposal's word as it stands. It only sways drafts


class Policy(NamedTuple):
    """What a recognizer's settings say about verdicts."""

    size: str | None  # names the model's weights
    caution: Callable[[str], float]  # by intent
    margin: float  # see verdict.margin


@dataclass
class Recording:
    """What is known of an utterance before the decoder hears it."""

    letters: Letters | None
    onset: float  # see trimming.py
    damage: dict[str, float]
    phrases: Sequence[str] = ()  # see `Utterance.paths`
    called: str | None = None
    by_voice: Likeness | None = None


class Interpreter:
    def __init__(
        self, recording: Recording, guide: GrammarGuide, commands: GrammarGuide, policy: Policy
    ) -> None:
        """`guide` also has the replies to an open question, and `commands` has none."""
        self.recording, self._guide, self._commands = recording, guide, commands
        self._policy, letters = policy, recording.letters
        self._phonetic = PhoneticKey(guide.spelling.tokenizer.decode, speech(guide.language))
        self._lexicon = letters.model.lexicon(family(guide.language)) if letters else None
        self._weights = weights_of(policy.size, self._lexicon)
        # Whose weights the gate and the end of a turn take.
        self._head = policy.size and policy.size + EARLY * bool(letters and letters.model.is_early)
        self.has_phonemes = head_of(self._lexicon) == WITH_PHONEMES
        self.n_bests: list[list[NBest]] = []  # for each command judged, one for each way

    def with_letters(self, letters: Letters | None) -> "Interpreter":
        """For another head's view of the same utterance. What has been parsed is kept."""
        recording = replace(self.recording, letters=letters)
        return Interpreter(recording, self._guide, self._commands, self._policy)

    @cached_property
    def posteriors(self) -> Posteriors | None:
        letters, lexicon = self.recording.letters, self._lexicon
        if not (letters and lexicon):
            return None
        return Posteriors.of_audio(letters.logits, lexicon, letters.model)

    @cached_property
    def nominee(self) -> Nominee | None:
        heard = self.posteriors
        try:
            return nominee_of(heard, self._guide, self.recording.onset) if heard else None
        except OverBudget:  # the decoder's path will say so
            return None

    @cached_property
    def _distance(self) -> float:
        """How far the head's best sentence is from what the head heard."""
        with suppress(OverBudget):  # the decoder's path will say so
            if self.posteriors:
                return self.posteriors.proposals(self._guide.start.state).distance
        return math.inf

    @property
    def is_near(self) -> bool:
        """Whether the head's best sentence may well be what was said."""
        return bool(self._distance <= weights_of(SEARCH)["drafting_distance"])

    @property
    def may_be_primed(self) -> bool:
        """Only where the head's phonemes can tell a prompt that has leaked from what was said."""
        return bool(self.has_phonemes and is_within_reach(self._distance))

    def chance_of_more(self) -> float | None:
        letters, heard = self.recording.letters, self.posteriors
        return chance_of_more(letters.rows, heard, self._head) if letters and heard else None

    def by_head(self) -> Judgement | None:
        """An acceptance, or None. The gate has weights only for the heads that it was fitted on."""
        head, recording, is_reply = self._head, self.recording, self._guide is not self._commands
        is_plain = not (
            recording.by_voice or recording.called or is_reply or recording.damage["faint"]
        )
        if not (head and self.has_phonemes and is_plain and self.is_near):
            return None
        if not (self.posteriors and self.nominee):
            return None
        weights, least = gate_of(columns(), head)
        evidence = self.nominee.evidence(self.posteriors, recording.damage)
        if (odds := log_odds(evidence, weights)) < least:
            return None
        judgement = judge([Scored(self.nominee.reading, evidence, odds)], weights, self._needed)
        can_go_on = self._guide.can_go_on(self.nominee.said)
        return judgement._replace(can_go_on=can_go_on) if judgement.verdict == ACCEPT else None

    def by_decoder(
        self, tree: Tree, drafter: Drafter | None, earlier: Sequence[Scored] = ()
    ) -> tuple[Hypothesis, Judgement]:
        """The free text, and the verdict. `earlier` is a first model's, if this is the second."""
        free, judgement = self._decoded(tree, drafter, earlier)
        first = judgement.parts[0].judgement if judgement.parts else judgement
        if not (tree.options.primer and (heard := self.posteriors)):
            return free, judgement
        # A primer can take the place of the speech, or make the decoder leave out a "don't".
        has_lost_a_word = first.verdict == ACCEPT and has_more_before(first.ranked[0].evidence)
        if not has_lost_a_word and is_within_reach(heard.distance_of(self._text(free))):
            return free, judgement
        self.n_bests.clear()
        return self._decoded(Tree(tree.session, replace(tree.options, primer=())), drafter, earlier)

    def _decoded(
        self, tree: Tree, drafter: Drafter | None, earlier: Sequence[Scored]
    ) -> tuple[Hypothesis, Judgement]:
        letters, heard, choose = self.recording.letters, self.posteriors, likeliest
        if self._guide.has_dictation and letters and heard:
            choose = partial(past_the_opening, letters, heard, self._guide)
        elif tree.options.primer and heard:
            choose = partial(within_the_sound, heard, self._phonetic.decode)
        drafter = self._drafter(drafter, earlier, tree.options.end)
        ((free,),) = tree.run(greedy(tree, drafter, choose))
        try:
            forms = AnyForm(tree, self._phonetic)
            whole = Worded.of(forms.rescored(free), self._phonetic)
            return free, self._judged(forms, whole, earlier)
        except OverBudget:
            return free, Judgement(REJECT, OUT_OF_BUDGET, [], False)

    def _drafter(self, other: Drafter | None, earlier: Sequence[Scored], end: int) -> Drafter:
        if earlier:
            text = f" {capitalised(earlier[0].reading.text)}."
            return SequenceDrafter([*self._guide.spelling.encode(text), end])
        if (heard := self.posteriors) and self.is_near and (nominee := self.nominee):
            words = re.split("[ -]+", nominee.reading.text)
            return heard.model.speller.guess([Word(word, _TRUST) for word in words]).drafter()
        return Drafts(self._guide.drafter, other)

    def _judged(self, forms: AnyForm, whole: Worded, earlier: Sequence[Scored]) -> Judgement:
        recording, phonetic = self.recording, self._phonetic
        utterance = Utterance(whole.texts(phonetic), phonetic.speech, self._guide.meanings_of)
        ways, parts = utterance.paths(recording.phrases, recording.called)
        if not ways[0].words:
            return Judgement(REJECT, "no_sentence", [], True)
        _, judgement = self._command(forms, whole, ways, self._guide, earlier)
        if any(each.reading.dictated for each in judgement.ranked):
            return judgement
        if parts and (judgement.verdict != ACCEPT or judgement.ranked[0].reading.wildcards):
            judged = [
                self._command(forms, whole, [each], self._commands, earlier) for each in parts
            ]
            if all(is_a_part(own) for _, own in judged):
                last = judged[-1].judgement
                return Judgement(REJECT, "several_commands", [], last.can_go_on, (), judged)
        return judgement

    def _command(
        self,
        forms: AnyForm,
        whole: Worded,
        ways: Sequence[Clause],
        guide: GrammarGuide,
        earlier: Sequence[Scored],
    ) -> Part:
        scored, is_complete = list[Scored](), True
        scorers = [Scorer(forms, whole, clause.words, self._phonetic) for clause in ways]
        pairs = zip(ways, scorers, strict=True)
        heard = [self._n_best(whole, *pair, guide, earlier) for pair in pairs]
        self.n_bests.append([n_best for n_best, _ in heard])
        for n_best, posteriors in heard:
            is_complete &= n_best.is_complete
            evidence = examine(n_best, self._phonetic.decode, posteriors)
            for reading, own in zip(n_best.readings, evidence, strict=True):
                odds = log_odds(own, self._weights)
                if earlier:
                    both = Opinions.of(opinion_of(reading, earlier), odds)
                    odds = log_odds(both, weights_of(SECOND))
                scored.append(Scored(reading, own, odds, n_best))
        judgement = judge(scored, self._weights, self._needed, is_complete)
        if not scored and n_best.distance:
            judgement = judgement._replace(reason=FAR)
        if scored and (voice := self.recording.by_voice) and not ways[0].others:
            judgement = self._with_voice(voice, judgement, self._text(n_best.free))
        free = scorers[-1].free
        if judgement.alternatives and (first := judgement.ranked[0].reading).dictated:
            return Part(free, self._of_dictation(judgement, first))
        return Part(free, judgement._replace(can_go_on=self._can_go_on(free, judgement)))

    def _of_dictation(self, judgement: Judgement, first: Reading) -> Judgement:
        is_open = first.is_unfinished or first.ends_in_dictation
        judgement = judgement._replace(can_go_on=is_open)
        if not first.is_unfinished:
            return judgement._replace(dictating=is_open and judgement.verdict != REJECT)
        if judgement.verdict == ACCEPT:
            return judgement._replace(verdict=REJECT, reason=UNFINISHED, dictating=True)
        return judgement._replace(verdict=REJECT, reason="no_sentence", alternatives=[])

    def _n_best(
        self,
        whole: Worded,
        clause: Clause,
        scorer: Scorer,
        guide: GrammarGuide,
        earlier: Sequence[Scored],
    ) -> tuple[NBest, Posteriors | None]:
        recording, phonetic = self.recording, self._phonetic
        shared = recording.damage | dict.fromkeys(clause.constructions, 1.0)
        marks = (whole.words(each, each + 1) for each in clause.marks)
        shared["mark_doubt"] = damped(max((-each.log_prob for each in marks), default=0))
        logits, posteriors = self._own_frames(whole, clause, shared)
        seeds = [each.reading.heard_part or each.reading.text for each in earlier]
        proposer = Proposer(scorer, guide, phonetic, posteriors)
        has_room = posteriors or not self.posteriors
        found, is_complete, distance = (
            proposer.candidates(self._policy.margin, seeds) if has_room else Candidates([])
        )
        onset = 0.0 if clause.words[0] or recording.called else recording.onset
        readings = readings_of(found, guide, onset)
        if "repeat" in clause.constructions:  # a code may well have a character twice
            readings = [each for each in readings if not each.has_code]
        free, dictated = scorer.free, readings[0].dictated if readings else ""
        if dictated and (fixed := without(free, dictated, phonetic)):
            places = dictated_words(Worded.of(free, phonetic), dictated, phonetic)
            aside = clause.words[places.start : places.stop]
            kept = tuple(each for each in clause.words if each not in aside)
            clause = clause._replace(words=kept, others=(*clause.others, *aside))
            logits, posteriors = self._own_frames(whole, clause, shared)
            free, readings = fixed, fixed_parts(readings, phonetic)
        facts = (
            shared,
            frozenset(scorer.tree.options.primer),
            distance,
            is_complete,
            clause.may_deny,
        )
        return NBest(free, readings, guide.language, onset, logits, *facts), posteriors

    def _own_frames(
        self, whole: Worded, clause: Clause, shared: dict[str, float]
    ) -> tuple[Logits | None, Posteriors | None]:
        """It adds `head_aside` to `shared`. The wake phrase is word 0, as it was typed. There are
        none if the decoder has written more words than the sound has room for."""
        letters, heard = self.recording.letters, self.posteriors
        if not (letters and heard):
            return None, None
        if not (clause.constructions or clause.others):
            return letters.logits, heard
        (phrase, count), kept = clause.phrase, [each + 1 for each in clause.words]
        words = [phrase, *[""] * count, *whole.texts(self._phonetic)[count:]]
        ranges, aligned = heard.frames_of(words, kept)
        is_aside = np.ones(len(aligned.doubts), bool)
        for word in (*clause.words, *clause.others):
            is_aside[ranges[word + 1]] = False
        shared["head_aside"] = damped(worst_stretch(aligned.doubts * is_aside))
        frames = [frame for word in kept for frame in ranges[word]]
        if not (frames and aligned.places.any()):
            return None, None
        logits = letters.logits.of_frames(frames)
        return logits, Posteriors.of_audio(logits, heard.lexicon, heard.model)

    def _with_voice(self, voice: Likeness, alone: Judgement, said: str) -> Judgement:
        def raised(each: Scored) -> Scored:
            more = 0.0 if each.reading.heard_part else voice.log_odds(each.reading.intent, meaning)
            return each._replace(log_odds=each.log_odds + more)

        def meaning(text: str) -> object:
            return next((each.intent for each in self._guide.meanings_of(text)), None)

        is_complete = alone.reason != OUT_OF_BUDGET
        judgement = judge([*map(raised, alone.ranked)], self._weights, self._needed, is_complete)
        if judgement.verdict != ACCEPT:
            return judgement
        intent, meant = judgement.alternatives[0].intent, meaning(said)
        was_accepted = alone.verdict == ACCEPT and alone.alternatives[0].intent == intent
        has_words = meant == intent if meant else voice.is_usual(said, intent, meaning)
        is_own = was_accepted or has_words
        return judgement if is_own else judgement._replace(verdict=CONFIRM, reason=FAR)

    def _needed(self, reading: Reading) -> float | None:
        """A delayed command must be one of the grammar, and pass its own caution too."""
        intents = [reading.intent.name]
        if delayed := reading.intent.slots.get(DELAYED_COMMAND):
            if not (inner := self._guide.meanings_of(str(delayed))):
                return None
            intents += [each.intent.name for each in inner]
        return max(map(self._policy.caution, intents))

    def _can_go_on(self, free: Hypothesis, judgement: Judgement) -> bool:
        guide, phonetic = self._guide, self._phonetic
        if not judgement.ranked:
            return guide.can_go_on(self._text(free), wildcards=judgement.reason != FAR)
        best = judgement.ranked[0].reading.spellings[0]
        can_go_on = guide.can_go_on(self._text(best))
        if judgement.verdict == ACCEPT:
            return can_go_on
        # The free text may be, or sound like, a sentence's start.
        said, sounds = phonetic.sounds(best.tokens), phonetic.sounds(free.tokens)
        is_near = (can_go_on or len(sounds) < len(said)) and begins_like(said, sounds)
        return is_near or guide.can_go_on(self._text(free), wildcards=False)

    def _text(self, text: Hypothesis) -> str:
        return self._phonetic.decode(text.tokens).strip()


def opinion_of(reading: Reading, earlier: Sequence[Scored]) -> float | None:
    return next((each.log_odds for each in earlier if each.reading.intent == reading.intent), None)
