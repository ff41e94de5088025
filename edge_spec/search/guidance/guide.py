"""Decode plainly; where the text leaves the domain, listen again with its help; keep what holds.

The second decode only proposes. Each changed stretch of words is then put to the model with no
prompt and no bonus, and stays only if the model finds it nearly as likely as what it first wrote.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.search.guidance.domain import Domain
from edge_spec.search.guidance.edits import Edit, applied, edits_between
from edge_spec.search.guidance.judging import Judge, Reading, is_in_domain
from edge_spec.search.guidance.prompting import Prompter, SoundAlike
from edge_spec.search.guidance.refining import closer_in_sound
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import Verified, greedy
from edge_spec.search.tree import Node, Tree
from edge_spec.whisper.tokenizer import Tokenizer

_BONUS = 4.0  # nats, for a token that the map is sure of
_BONUS_FADE = 8.0  # nats of the map's probability over which the bonus falls to nothing
_WORTH_A_SECOND_LOOK = 0.4  # share of the words that are the domain's, or sound like it
_SAME_SOUND = 0.8  # a likeness
# More tokens than this are no command. The bound also keeps every text of a decode, and the
# prompts, within the decoder's slots.
_LONGEST_TEXT = 80


class _Biased:
    """A choice in which the map's counts weigh in."""

    def __init__(self, token_map: MapDrafter, bonus: float) -> None:
        self._map, self._bonus = token_map, bonus

    def __call__(self, tree: Tree, node: Node, draft: Verified) -> tuple[int, float]:
        (tokens, logits, log_total), text = tree.candidates(node), node.text
        near = logits > logits.max() - self._bonus
        scores = dict(zip(tokens[near].tolist(), logits[near].tolist(), strict=True))
        expected: dict[int, float] = {}
        if len(scores) > 1:
            _, following, shares = self._map.continuations(text)
            expected = dict(zip(following, shares, strict=True))

        def weighed(token: int) -> float:
            sureness = 1 + math.log(expected.get(token) or 1e-9) / _BONUS_FADE
            return scores[token] + self._bonus * max(sureness, 0)

        best = max(scores, key=weighed)
        return best, scores[best] - log_total


class Guide:
    def __init__(self, token_map: MapDrafter, tokenizer: Tokenizer, strength: float) -> None:
        self.sentences, self._tokenizer, self._strength = token_map.sentences(), tokenizer, strength
        self._domain = Domain(self.sentences, token_map.names(), token_map.language or "en")
        self._prompter = Prompter(self._domain, tokenizer)
        self._judge = Judge(self._domain, tokenizer, strength)

    def mend(self, tree: Tree, token_map: MapDrafter, result: Hypothesis) -> tuple[bool, bool]:
        """Change `result`. Returns whether it is in the domain, and whether a word changed."""
        final = heard = self._judge.reading(result.tokens, result.log_probs)
        is_command = result.finished and heard.words and len(heard.tokens) <= _LONGEST_TEXT
        if is_command and self._strength and not all(heard.joints):
            final = self._corrected(tree, token_map, heard, result)
            if final is not heard and final.is_stranded(0, len(final.words)):
                # Mended words can show what their neighbours should be.
                final = self._corrected(tree, token_map, final, result)
        in_domain = is_in_domain(final.joints)
        result.tokens, result.log_probs = final.tokens, final.log_probs
        if in_domain and (spelled := self._domain.respelled(final.text)) != final.text:
            result.tokens = self._tokenizer.encode(spelled)
        return in_domain, final is not heard

    def _corrected(
        self, tree: Tree, token_map: MapDrafter, heard: Reading, tally: Hypothesis
    ) -> Reading:
        """`heard`, or a text in the domain that the audio allows as well. Passes add to `tally`."""
        domain, judge = self._domain, self._judge
        alikes = self._prompter.sound_alikes(heard.words, heard.joints)
        if not self._is_familiar(heard, alikes):
            return heard
        prompt = self._prompter.prompt(heard.words, heard.joints, alikes)
        second = self._listen_again(tree, token_map, prompt, heard)
        tally.runs += second.runs
        tally.drafted += second.drafted

        text = self._tokenizer.decode(second.tokens)
        proposed = edits_between(heard.words, domain.language.words(text), text)
        proposed = [closer_in_sound(domain, heard.words, edit, alikes) for edit in proposed]
        edits = [edit for edit in proposed if judge.is_worth_scoring(heard, edit)]
        edits += self._by_sound(heard, alikes, edits)
        edits = [judge.as_whisper_writes(heard, edit) for edit in edits]
        while edits:
            text = applied(heard.text, heard.words, edits)
            if not is_in_domain(domain.joints(domain.language.words(text))):
                break
            edited = judge.scored(tree, text)
            tally.runs.append(0)
            allowed = judge.allowed(heard, edited, edits)
            if len(allowed) == len(edits):
                return edited
            edits = allowed
        return heard

    def _is_familiar(self, heard: Reading, alikes: Sequence[SoundAlike]) -> bool:
        familiar = {index for index, word in enumerate(heard.words) if self._domain.knows(word)}
        for alike in alikes:
            if alike.likeness >= _SAME_SOUND:
                familiar.update(range(alike.first, alike.last))
        return len(familiar) >= _WORTH_A_SECOND_LOOK * len(heard.words)

    def _listen_again(
        self, tree: Tree, token_map: MapDrafter, prompt: list[int], heard: Reading
    ) -> Hypothesis:
        start = tree.options.opening.index(self._tokenizer.start)
        context = [self._tokenizer.special("startofprev"), *prompt] if prompt else []
        drafter = SequenceDrafter([*heard.tokens, tree.options.end], token_map)
        model = _Biased(token_map, _BONUS * self._strength)
        limit = min(tree.options.max_tokens, 3 * len(heard.tokens) // 2 + 8, _LONGEST_TEXT)
        opening = [*context, *tree.options.opening[start:]]
        again = Tree(tree.session, replace(tree.options, opening=opening, max_tokens=limit))
        return again.run(greedy(again, drafter, model))[0][0]

    def _by_sound(self, heard: Reading, alikes: list[SoundAlike], taken: list[Edit]) -> list[Edit]:
        """Edits for what even a prompt did not teach the model to spell, such as a made-up name."""
        edits: list[Edit] = []
        for alike in sorted(alikes, key=lambda alike: (-alike.likeness, alike.first - alike.last)):
            spelling = self._domain.spelling(alike.phrase)
            edit = Edit(alike.first, alike.last, alike.phrase, spelling, by_sound=True)
            if (
                alike.likeness >= _SAME_SOUND
                and alike.fits == 2
                and all(edit.last <= e.first or e.last <= edit.first for e in taken + edits)
                and heard.is_stranded(edit.first, edit.last)
                and self._judge.is_worth_scoring(heard, edit)
            ):
                edits.append(edit)
        return edits
