"""From the candidates for one recording to a judgement."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.commands import verdict
from edge_spec.commands.anchoring import PhoneticKey
from edge_spec.commands.candidates import Candidates
from edge_spec.commands.evidence import examine
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.nbest import NBest, Reading, readings_of
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.verdict import FAR, OUT_OF_BUDGET, Judgement, Scored
from edge_spec.commands.voice import Likeness
from edge_spec.commands.weights import SECOND, Opinions, log_odds, weights_of
from edge_spec.drafting.letters import Letters
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.results import ACCEPT, CONFIRM, REJECT
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Tree
from edge_spec.text.languages import family
from edge_spec.text.sounds import begins_like


class Recording(NamedTuple):
    """One model's view of it."""

    tree: Tree
    onset: float
    letters: Letters | None
    by_voice: Likeness | None = None


class Judge:
    """`earlier` is what a first model made of the same recording, if this is the second."""

    def __init__(
        self,
        recording: Recording,
        guide: GrammarGuide,
        phonetic: PhoneticKey,
        size: str | None,
        caution: Callable[[str], float],
        earlier: Sequence[Scored] = (),
    ) -> None:
        self._guide, self._phonetic, self._caution, self._earlier = (
            guide,
            phonetic,
            caution,
            earlier,
        )
        _, self._onset, letters, self._by_voice = recording
        self._logits, self.posteriors, lexicon = None, None, None
        if letters and (lexicon := letters.model.lexicon(family(guide.language))):
            self._logits = letters.logits
            self.posteriors = Posteriors.of_audio(letters.logits, lexicon, letters.model)
        self._weights = weights_of(size, lexicon)

    def __call__(self, candidates: Candidates) -> Judgement:
        (free, found, is_complete), guide, phonetic = candidates, self._guide, self._phonetic
        try:
            readings = readings_of(found, guide, self._onset)
            if not readings:
                reason = "no_sentence" if is_complete else OUT_OF_BUDGET
                can_go_on = guide.can_go_on(phonetic.decode(free.tokens).strip())
                return Judgement(REJECT, reason, [], can_go_on)
            n_best = NBest(free, readings, guide.language, self._onset, self._logits)
            pairs = zip(readings, examine(n_best, phonetic.decode, self.posteriors), strict=True)
            rated = [Scored(*pair, log_odds(pair[1], self._weights)) for pair in pairs]
            judgement = self._judged(n_best, rated, is_complete)
            if self._by_voice:
                judgement = self._with_voice(self._by_voice, n_best, rated, judgement)
            return judgement._replace(can_go_on=self._can_go_on(free, judgement))
        except OverBudget:
            return Judgement(REJECT, OUT_OF_BUDGET, [], False)

    def _judged(self, n_best: NBest, rated: list[Scored], is_complete: bool) -> Judgement:
        if self._earlier:
            both = (Opinions.of(opinion_of(r, self._earlier), own) for r, _, own in rated)
            odds = (log_odds(each, weights_of(SECOND)) for each in both)
            rated = [each._replace(log_odds=own) for each, own in zip(rated, odds, strict=True)]
        return verdict.judge(n_best, rated, self._weights, self._needed, is_complete)

    def _with_voice(
        self, voice: Likeness, n_best: NBest, rated: list[Scored], alone: Judgement
    ) -> Judgement:
        """`alone` is the judgement without it."""
        raised = [
            each._replace(
                log_odds=each.log_odds + voice.log_odds(each.reading.intent, self._meaning)
            )
            if not each.reading.heard_part
            else each
            for each in rated
        ]
        judgement = self._judged(n_best, raised, alone.reason != OUT_OF_BUDGET)
        intent, said = (
            judgement.alternatives[0].intent,
            self._phonetic.decode(n_best.free.tokens).strip(),
        )
        if judgement.verdict != ACCEPT:
            return judgement
        was_accepted = alone.verdict == ACCEPT and alone.alternatives[0].intent == intent
        meant = self._meaning(said)
        has_words = meant == intent if meant else voice.is_usual(said, intent, self._meaning)
        is_own = was_accepted or has_words
        return judgement if is_own else judgement._replace(verdict=CONFIRM, reason=FAR)

    def _meaning(self, text: str) -> object:
        return next((each.intent for each in self._guide.meanings_of(text)), None)

    def _needed(self, reading: Reading) -> float | None:
        """A delayed command must be one of the grammar, and pass its own caution too."""
        intents = [reading.intent.name]
        if delayed := reading.intent.slots.get(DELAYED_COMMAND):
            if not (inner := self._guide.meanings_of(str(delayed))):
                return None
            intents += [each.intent.name for each in inner]
        return max(map(self._caution, intents))

    def _can_go_on(self, free: Hypothesis, judgement: Judgement) -> bool:
        guide, phonetic = self._guide, self._phonetic
        best = judgement.ranked[0].reading.spellings[0].tokens
        can_go_on = guide.can_go_on(phonetic.decode(best).strip())
        if judgement.verdict == ACCEPT:
            return can_go_on
        # The free text may be, or sound like, a sentence's start.
        said, sounds = phonetic.sounds(best), phonetic.sounds(free.tokens)
        is_near = (can_go_on or len(sounds) < len(said)) and begins_like(said, sounds)
        return is_near or guide.can_go_on(phonetic.decode(free.tokens).strip(), wildcards=False)


def opinion_of(reading: Reading, earlier: Sequence[Scored]) -> float | None:
    return next((each.log_odds for each in earlier if each.reading.intent == reading.intent), None)
