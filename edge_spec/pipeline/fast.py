"""Fast mode: plausible drafts are accepted, and a confident CTC draft skips the decoder.

With a head these are the three steps of Saon et al. (arXiv 2603.11243).
"""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from edge_spec.commands.correcting import guarded
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.weights import weights_of
from edge_spec.pipeline.searching import exact
from edge_spec.pipeline.task import Decoding, Task, ended_by
from edge_spec.search.acceptance import Plausible, Provisional
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import Choice, greedy, likeliest
from edge_spec.search.tree import Tree
from edge_spec.text.spoken import speech
from edge_spec.whisper.tokenizer import Tokenizer

ENTROPY_THRESHOLD = 0.7
_GUESSING = 2.0  # nats; a head with such a frame has heard a word that it does not know
# A head has heard the audio, so its token needs less support from the decoder than a map's does.
HEAD_LIKELIHOOD, MAP_LIKELIHOOD = 0.005, 0.1
LETTER_LIKELIHOOD = 0.2  # its gate is shut by default: see docs/figures.md
_FIRST_TOKEN = 0.7

_RECENT_COMMANDS, _FEWEST_COMMANDS = 5, 3
_DROPPED, _RECOVERED = 0.6, 0.7  # mean confidence
_CAUTION = 0.1

Guard = Callable[[Tree, Hypothesis, str], Hypothesis]  # the str is the language


class FastMode:
    """It remembers the confidence of recent commands only if `adaptive`."""

    def __init__(
        self,
        guard: Guard,
        entropy_threshold: float | None,
        likelihood_threshold: float | None,
        adaptive: bool,
    ) -> None:
        self._guard = guard
        self._entropy = entropy_threshold
        self._likelihood = likelihood_threshold
        self._recent: deque[float] = deque(maxlen=_RECENT_COMMANDS if adaptive else 0)
        self.cautious = False

    def __call__(self, task: Task) -> Decoding:
        decoding = self._decode(task)
        self._recent.append(math.exp(fmean(decoding.best.log_probs)))
        if len(self._recent) >= _FEWEST_COMMANDS:
            self.cautious = fmean(self._recent) < (_RECOVERED if self.cautious else _DROPPED)
        return decoding

    def _decode(self, task: Task) -> Decoding:
        path, options, drafter = task.ctc_path, task.options, task.drafter
        entropy, default = ENTROPY_THRESHOLD, HEAD_LIKELIHOOD if path else MAP_LIKELIHOOD
        letters = None if path or task.token_map else task.letters
        letters = letters if letters and letters.are_used else None
        if letters:
            path, entropy, default = letters.path(), 0.0, LETTER_LIKELIHOOD
        entropy = entropy if self._entropy is None else self._entropy
        if path and path.is_sure(entropy) and len(path.tokens) < options.max_tokens:
            best = Hypothesis(path.tokens, path.log_probs, True, first_token_at=time.perf_counter())
            return Decoding(best, "ctc_gate")

        if task.settings.beam_size > 1 or task.settings.temperatures[0]:
            return exact(task)  # only a greedy choice can be lenient

        if self.cautious:
            halved = tuple(-(-depth // 2) for depth in options.window.schedule)
            options = replace(options, window=replace(options.window, schedule=halved))
        caution = _CAUTION * self.cautious
        threshold = (default if self._likelihood is None else self._likelihood) + caution
        choose: Choice
        if path is None:
            choose = Provisional(threshold, _FIRST_TOKEN + caution)
        elif letters:  # it hears any word, so one doubtful frame says nothing of the others
            choose = Plausible(threshold, path.tokens)
        elif path.lost or path.entropy > max(_GUESSING, entropy):
            choose = likeliest  # no benefit of the doubt
        else:
            doubted = (token for steps in path.doubts.values() for token, _, _ in steps)
            # The map's guesses get no such favour.
            choose = Plausible(threshold, {*path.tokens, *doubted, options.end})
            drafter = path.drafter(task.token_map, unguided=False)
        tree = Tree(task.session, options)
        ((best,),) = tree.run(greedy(tree, drafter, choose))
        kept = self._guard(tree, best, task.language)
        return Decoding(kept, ended_by(best, path) if kept is best else "decoder")


def guard_with(tokenizer: Tokenizer, size: str | None) -> Guard:
    def guard(tree: Tree, best: Hypothesis, language: str) -> Hypothesis:
        return guarded(
            tree, best, PhoneticKey(tokenizer.decode, speech(language)), weights_of(size)
        )

    return guard
