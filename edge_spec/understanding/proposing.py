"""Candidates with a letter head: it proposes, the decoder checks, and the beam is the last resort.

`python -m bench letters --parts constants` measures the distances.
"""

import re
from collections.abc import Callable, Sequence

from edge_spec.drafting.draft import Drafter
from edge_spec.grammar.parsing import Meaning
from edge_spec.results import ACCEPT, REJECT
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.understanding.anchoring import Ear
from edge_spec.understanding.beam import Reach
from edge_spec.understanding.candidates import Candidates, near_free
from edge_spec.understanding.guide import GrammarGuide
from edge_spec.understanding.hearing import Hearing, Proposal, Proposals
from edge_spec.understanding.shortlist import is_unrivalled, reworded, scored
from edge_spec.understanding.verdict import FAR, Judgement

# A doubt is the nats by which the head puts a text behind its best path.
_RIVAL, _MOST_PROPOSALS = 5.0, 3  # how much more doubt than the best a proposal may have
# Doubts for each letter. Speech is no command if both the head and the free text are far from all.
_NEAR, _FAR_BY_HEAD, _FAR_BY_TEXT = 0.8, 0.6, 0.8
_FAR_IN_NOISE, _UNSURE = 1.4, 0.7  # the second is a confidence
_FEW_TOKENS, _OTHER_STARTS, _LONGEST_GUESS = 4, 12, 24  # tokens
_NARROWER, _WIDTH = 0.75, 4  # of the beam that follows a shortlist
_TRUST = 0.85  # that the model writes a proposal's word as it stands
# Codes and long numbers are said in too many ways for the head to know their letters.
_CODE = re.compile(r"\d{3}|\d[^\W\d]|[^\W\d]-?\d|\b[B-HJ-Z]\b")


class Proposer:
    """It serves one recording."""

    def __init__(self, tree: Tree, guide: GrammarGuide, ear: Ear, hearing: Hearing) -> None:
        self._tree, self._guide, self._ear = tree, guide, ear
        self._model, self._hearing = hearing.model, hearing

    def search(
        self,
        margin: float,
        judge: Callable[[Candidates], Judgement],
        drafter: Drafter | None,
        rival_drafter: Drafter,
    ) -> tuple[Hypothesis, Judgement]:
        by_head = self._hearing.proposals(self._guide.start.state)
        near = [p for p in by_head.sentences[:1] if p.doubt <= _NEAR * len(p.letters)]
        heard = self._meanings(near)
        if heard:
            words = [(word, _TRUST) for word in re.split("[ -]+", heard[0].text)]
            drafter = self._model.speller.drafter(words)
        ((free,),) = self._tree.run(greedy(self._tree, drafter))

        def by_beam(reach: Reach, listed: Sequence[Hypothesis] = ()) -> Judgement:
            drafters = rival_drafter, rival_drafter
            beam = near_free(self._tree, self._guide, reach, self._ear, free, *drafters)
            return judge(beam._replace(found=[*beam.found, *listed]))

        own = self._guide.meanings(free.tokens) if free.finished else []
        has_code = len(free.tokens) <= _LONGEST_GUESS and _CODE.search(self._text(free))
        if has_code or any(meaning.wildcards for meaning in own):  # only the beam reads those
            return free, by_beam(Reach(margin))

        read, may_be_command = (own, True) if own else self._read(free, by_head)
        if heard and not (own and is_unrivalled(self._tree, free, margin, self._ear)):
            heard = self._meanings(by_head.sentences)
        others = [self._written(each, free) for each in _distinct([*read, *heard])[len(own) :]]
        listed = scored(self._tree, free, [free.tokens] * bool(own) + others, margin, self._ear)
        judgement = judge(Candidates(free, listed, True))
        if judgement.verdict == REJECT and not may_be_command:
            return free, judgement._replace(reason=FAR)
        # For a few misheard words the whole beam is cheap, and finds more.
        if not (heard and listed) or (not own and len(free.tokens) <= _FEW_TOKENS):
            return free, by_beam(Reach(margin), listed)
        # Short of acceptance, the beam may find a spelling that the model likes better.
        firsts = [each.intent for each in (*heard[:1], *read[:1])]
        if judgement.verdict == ACCEPT and judgement.alternatives[0].intent in firsts:
            return free, judgement
        close = _NARROWER * margin  # the shortlist bounds the cost, and has most of the rivals
        ceiling = min(each.cost for each in listed) + close
        return free, by_beam(Reach(close, ceiling, _WIDTH, _WIDTH), listed)

    def _read(self, free: Hypothesis, by_head: Proposals) -> tuple[list[Meaning], bool]:
        """The meanings whose letters are closest to the free text, and whether any may be meant."""
        text = Hearing.of_text(self._text(free), self._guide.language, self._model)
        by_text = text.proposals(self._guide.start.state)
        is_short = len(free.tokens) <= _LONGEST_GUESS
        # Where the model is unsure, as in noise, both may have misheard much of a command.
        far = _FAR_IN_NOISE if is_short and free.confidence < _UNSURE else _FAR_BY_HEAD
        is_command = by_head.distance <= far or by_text.distance <= _FAR_BY_TEXT
        is_command = is_command or (is_short and self._fits_with_another_start(free))
        return self._meanings(by_text.sentences) if is_command or is_short else [], is_command

    def _fits_with_another_start(self, free: Hypothesis) -> bool:
        """The letter searches know no wildcards, and most such sentences begin with one verb."""
        tokens, logits, _ = self._tree.candidates(self._tree.root)
        rest = (n for n, t in enumerate(free.tokens) if n and self._ear.decode([t])[:1] == " ")
        after = free.tokens[next(rest, len(free.tokens)) :]
        likeliest = tokens[(-logits).argsort()[:_OTHER_STARTS]].tolist()
        return any(self._guide.meanings([token, *after]) for token in likeliest)

    def _meanings(self, proposals: list[Proposal]) -> list[Meaning]:
        sentences = proposals[:_MOST_PROPOSALS]
        close = [letters for letters, doubt in sentences if doubt <= sentences[0].doubt + _RIVAL]
        # The search has allowed a word to end after any letter, so the parser must too.
        found = [m for letters in close for m in self._guide.meanings_of(" ".join(letters))[:1]]
        return _distinct([meaning for meaning in found if not meaning.wildcards])

    def _written(self, meaning: Meaning, free: Hypothesis) -> list[int]:
        words = self._model.speller.tokens(meaning.text.split())
        tokens = [token for word in words for token in word]
        return reworded(free, tokens, self._ear)

    def _text(self, text: Hypothesis) -> str:
        return self._ear.decode(text.tokens)


def _distinct(meanings: list[Meaning]) -> list[Meaning]:
    intents = [meaning.intent for meaning in meanings]
    return [each for index, each in enumerate(meanings) if each.intent not in intents[:index]]
