"""Whether the audio allows an edit. The judge is the model with no prompt and no bonus."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from edge_spec.search.guidance.domain import Domain
from edge_spec.search.guidance.edits import Edit, could_change_meaning
from edge_spec.search.guidance.words import Phrase, Word
from edge_spec.search.tree import Tree, forced
from edge_spec.whisper.tokenizer import Tokenizer

_TOLERANCE = 12.0  # nats, for one word that sounds just like what was heard
_PER_EXTRA_WORD = 0.25
_DOUBTFUL = 0.65  # the share of the tolerance that a less credible edit gets
_UNANCHORED, _PER_ANCHOR = 0.4, 0.1  # the share with no other known word, and for each one
_DIFFERENT, _HOMOPHONE = 0.65, 0.9  # likenesses
_IN_DOMAIN = 0.65  # share of known word pairs


@dataclass
class Reading:
    """A text, with the unguided model's log-probability of each token and of the end."""

    tokens: list[int]
    log_probs: list[float]
    text: str
    words: list[Word]
    joints: list[bool]  # see Domain.joints

    def is_stranded(self, first: int, last: int) -> bool:
        """Whether one of these words makes a known pair on neither side."""
        return any(not (self.joints[i] or self.joints[i + 1]) for i in range(first, last))


def is_in_domain(joints: Sequence[bool]) -> bool:
    return sum(joints) >= _IN_DOMAIN * len(joints)


class Judge:
    def __init__(self, domain: Domain, tokenizer: Tokenizer, strength: float) -> None:
        self._domain, self._tokenizer, self._strength = domain, tokenizer, strength

    def reading(self, tokens: list[int], log_probs: list[float]) -> Reading:
        text = self._tokenizer.decode(tokens)
        words = self._domain.language.words(text)
        return Reading(tokens, log_probs, text, words, self._domain.joints(words))

    def scored(self, tree: Tree, text: str) -> Reading:
        """One unguided pass over `text`."""
        ((scored,),) = tree.run(forced(tree, self._tokenizer.encode(text)))
        return self.reading(scored.tokens, scored.log_probs)

    def is_worth_scoring(self, heard: Reading, edit: Edit) -> bool:
        """Whether an edit is safe, uses only the domain's words, and mends an unknown pair."""
        after = self._domain.unknown_pairs(heard.words, edit.first, edit.last, edit.keys)
        return (
            all(self._domain.knows(Word(key, 0, 0)) for key in edit.keys)
            and after < heard.joints.count(False)
            and self._tolerance(heard, edit) > 0
        )

    def as_whisper_writes(self, heard: Reading, edit: Edit) -> Edit:
        """The edit without capitals on common words, and with the article that its noun takes.

        A slip of style would count against it, and says nothing of the sound. The corpus's
        capitals are put back at the end.
        """
        old = heard.text[heard.words[edit.first].start : heard.words[edit.last - 1].end]
        is_common = len(self._tokenizer.encode(f" {edit.text.lower()}")) == len(edit.keys)
        text = (
            edit.text.lower() if old.islower() and is_common and "i" not in edit.keys else edit.text
        )
        return edit._replace(text=self._domain.language.with_articles(text))

    def allowed(self, heard: Reading, edited: Reading, edits: Sequence[Edit]) -> list[Edit]:
        """Those of the edits that made `edited` which cost little enough likelihood."""
        before, after = self._by_word(heard), self._by_word(edited)
        allowed, shift = [], 0
        for edit in sorted(edits):
            first, count = edit.first + shift, len(edit.keys)
            shift += count - (edit.last - edit.first)
            # The next word counts too: it shows whether the edit has used up the right sounds.
            loss = sum(before[edit.first : edit.last + 1]) - sum(after[first : first + count + 1])
            if loss <= self._tolerance(heard, edit):
                allowed.append(edit)
        return allowed

    def _tolerance(self, heard: Reading, edit: Edit) -> float:
        """By how many nats the model may prefer what it wrote, and still be overruled."""
        domain, words = self._domain, heard.words[edit.first : edit.last]
        old = tuple(word.key for word in words)
        if could_change_meaning(old, edit.keys, edit.keys in domain.names, domain.language):
            return 0.0
        likeness, rare = domain.language.likeness(old, edit.keys), self._is_rare(edit.keys)
        nats = _TOLERANCE * likeness * (1 + _PER_EXTRA_WORD * (len(edit.keys) - 1))
        # Words that pair up with a neighbour may be a real combination that the corpus lacks. And
        # a common word that the second decode did not choose is unlikely to have been said.
        paired = not heard.is_stranded(edit.first, edit.last)
        if paired or (edit.by_sound and not rare):
            nats *= _DOUBTFUL
        if paired and all(map(domain.knows, words)):  # it may be another command: "skim", "some"
            nats *= _DOUBTFUL
        # The more of the sentence is the domain's, the more the domain says about the rest.
        anchors = sum(map(domain.knows, heard.words)) - sum(map(domain.knows, words))
        nats *= min(1.0, _UNANCHORED + _PER_ANCHOR * anchors)
        if rare:  # if the sound is the same, the model objects only to the spelling
            nats += _TOLERANCE * min(max((likeness - _DIFFERENT) / (_HOMOPHONE - _DIFFERENT), 0), 1)
        return self._strength * nats

    def _is_rare(self, phrase: Phrase) -> bool:
        """Whether it is a name, or a word that the model has no token for."""
        if phrase in self._domain.names:
            return True
        return len(phrase) == 1 and len(self._tokenizer.encode(f" {phrase[0]}")) > 1

    def _by_word(self, reading: Reading) -> list[float]:
        """Log-probabilities summed for each word, and then the end's."""
        starts = [word.start for word in reading.words]
        sums = [0.0] * len(starts) + [reading.log_probs[-1]]
        for count, log_prob in enumerate(reading.log_probs[:-1], 1):
            reached = len(self._tokenizer.decode(reading.tokens[:count]))
            sums[max(bisect_left(starts, reached) - 1, 0)] += log_prob
        return sums
