"""Replays text through the real decoding loop, with the text itself in the model's place."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, cast

import numpy as np

from edge_spec.drafting.blend import Blend
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.forms import Forms
from edge_spec.drafting.letters import DEAREST_BESIDE_A_MAP, DEAREST_ROW, ROWS_PER_TOKEN
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.drafting.odds import odds
from edge_spec.drafting.sequence import Guess
from edge_spec.drafting.spelling import Speller, Word
from edge_spec.engines.native import NativeEngine
from edge_spec.errors import EdgeSpecError
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.speculative import Verified, greedy
from edge_spec.search.tree import Node, Tree
from edge_spec.search.window import WindowPolicy
from edge_spec.text.words import UNSPACED_CHARACTER, capitalised
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import Tokenizer
from tokenmap_builder.build import tokenizer_of
from tokenmap_builder.corpus import ReadOptions, Row, find_files, read_rows

_MISSES_SHOWN = 10
_VERDICTS = (  # by the least gain
    (1.25, "This domain suits a map."),
    (1.08, "A map helps a little here. More text like this would help it further."),
    (0.0, "This text does not suit this map. Leave the map out, or build it from such text."),
)
# In passes of one row: what the first pass costs more, since it has the opening and finds the
# caches cold, and what one token's logits cost. `python -m bench drafts` checks the prediction.
_FIRST_PASS, _PER_TOKEN = 4.0, 0.15


class _NoModel:
    """A session that only numbers its nodes."""

    last_pass = range(0)

    def __contains__(self, node: int) -> bool:
        return 0 <= node < self.last_pass.stop

    def __len__(self) -> int:
        return 0  # so nothing is ever freed

    def extend(self, parents: Sequence[int], tokens: Sequence[int], unscored: int) -> None:
        self.last_pass = range(self.last_pass.stop, self.last_pass.stop + len(tokens))


@dataclass
class Replay:
    """Chooses the tokens of a known text, and notes how the drafts fared."""

    tokens: Sequence[int]
    end: int
    best_tried: int = 0  # first-ranked draft tokens that were compared with the text
    best_accepted: int = 0
    missed_at: list[int] = field(default_factory=list)

    def run(self, drafter: Drafter | None, row_cost: float = WindowPolicy.row_cost) -> Hypothesis:
        window = WindowPolicy(row_cost=row_cost)
        options = SearchOptions([0], self.end, len(self.tokens) + 1, window=window)
        tree = Tree(cast(Any, _NoModel()), options)
        return tree.run(greedy(tree, drafter, self._choose))[0][0]

    def _choose(self, tree: Tree, node: Node, draft: Verified) -> tuple[int, float]:
        place, offered = len(node.text), draft.below.get(node, [])
        if place == len(self.tokens):
            return self.end, 0.0
        token = self.tokens[place]
        if offered:
            self.best_tried += 1
            self.best_accepted += offered[0] == token
        if token not in offered and (offered or node is draft.root):
            self.missed_at.append(place)
        return token, 0.0


def as_whisper_writes(line: str, forms: Forms) -> str:
    text, mark = forms.sentence(line)
    if forms.english:
        text = re.sub(r"(?<!\S)i(?=$|[ '])", "I", text)
    return ("" if UNSPACED_CHARACTER.match(text) else " ") + capitalised(text) + mark


def evaluate_file(
    map_path: Path, text: Path, model: str | None, options: ReadOptions
) -> dict[str, Any]:
    token_map = TokenMap(map_path)
    tokenizer = tokenizer_of(token_map, model)
    files, templates = find_files([text])
    if templates:
        raise EdgeSpecError(f"{templates[0]} holds templates. Give sentences as people say them.")
    forms = Forms(tokenizer, token_map.language, list(token_map.slots.patterns))
    rows = (row for file in files for row in read_rows(file, options))
    machine = _Machine.of(model or token_map.header["model"], forms)
    return _evaluate(MapDrafter(token_map, tokenizer), machine, tokenizer, forms, rows)


def _as_heard(line: str, speller: Speller, random: Random) -> Guess:
    """As the general head would guess it. It gets some words wrong, and then mostly doubts them."""
    words, misheard = re.findall(r"[\w']+", line), odds()["misheard"]
    wrong = [random.random() < misheard for _ in words]
    heard = (word[:-1] + "z" if own else word for word, own in zip(words, wrong, strict=True))
    return speller.guess(
        [Word(w, 0.7 if own else 0.85) for w, own in zip(heard, wrong, strict=True)]
    )


class _Machine(NamedTuple):
    """How the map's model drafts on this CPU."""

    row_cost: float
    speller: Speller | None  # if its general head gives drafts here

    @classmethod
    def of(cls, model: str, forms: Forms) -> "_Machine":
        pipeline = Pipeline(Options(model, engine="native"))
        row_cost = cast(NativeEngine, pipeline.engine).measured_row_cost()
        has_head = pipeline.letters and forms.english and row_cost <= DEAREST_ROW
        return cls(row_cost, Speller(pipeline.tokenizer) if has_head else None)

    def times(self, line: str, replay: Replay, drafter: MapDrafter, random: Random) -> list[float]:
        """Of the token loop without the map and with it, in passes of one row."""
        both, rows = list[Drafter | None]([None, drafter]), 0.0
        if self.speller:
            guess, rows = _as_heard(line, self.speller, random), ROWS_PER_TOKEN * len(replay.tokens)
            both = [guess.drafter(), Blend(guess, drafter, self.speller.letters)]
        fixed = _FIRST_PASS + _PER_TOKEN * len(replay.tokens)
        results = (replay.run(each, self.row_cost) for each in both)
        times = [fixed + len(each.runs) + self.row_cost * (each.drafted + rows) for each in results]
        if (
            self.speller and self.row_cost > DEAREST_BESIDE_A_MAP
        ):  # the head waits for the map to fail
            times[1] = min(
                times[0], self._replace(speller=None).times(line, replay, drafter, random)[1]
            )
        return times


def _evaluate(
    drafter: MapDrafter,
    machine: _Machine,
    tokenizer: Tokenizer,
    forms: Forms,
    rows: Iterable[Row],
) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    misses: Counter[tuple[str, str]] = Counter()
    times, random = np.zeros(2), Random(0)
    for line, weight in rows:
        count, tokens = int(weight), tokenizer.encode(as_whisper_writes(line, forms))
        replay = Replay(tokens, tokenizer.end)
        result = replay.run(drafter)
        times += count * np.array(
            machine.times(line, Replay(tokens, tokenizer.end), drafter, random)
        )
        covered = sum(drafter.expects(tokens[:i], token) for i, token in enumerate(tokens))
        figures = {"sentences": 1, "tokens": len(tokens), "covered": covered}
        figures |= {"passes": len(result.runs), "drafted": result.drafted}
        figures |= {"accepted": sum(result.runs)}
        figures |= {"best_tried": replay.best_tried, "best_accepted": replay.best_accepted}
        totals.update({name: value * count for name, value in figures.items()})
        for at in replay.missed_at:
            context = " ".join(tokenizer.decode(tokens[:at]).split()[-2:])[-30:] or "(start)"
            misses[context, tokenizer.decode([tokens[at]]).strip()] += count
    if not totals:
        raise EdgeSpecError("The text has no sentences. Give a file with one sentence a line.")
    tokens_per_pass = (totals["tokens"] + totals["sentences"]) / totals["passes"]
    return {
        **{name: totals[name] for name in ("sentences", "tokens", "passes", "drafted", "accepted")},
        "coverage": totals["covered"] / totals["tokens"],
        "acceptance": totals["accepted"] / max(totals["drafted"], 1),
        "best_ranked_acceptance": totals["best_accepted"] / max(totals["best_tried"], 1),
        "tokens_per_pass": tokens_per_pass,
        "misses": _worst(misses),
        "gain": (gain := float(times[0] / times[1])),
        "verdict": next(verdict for floor, verdict in _VERDICTS if gain >= floor),
    }


def _worst(misses: Counter[tuple[str, str]]) -> list[dict[str, Any]]:
    by_context: dict[str, Counter[str]] = {}
    for (context, token), count in misses.items():
        by_context.setdefault(context, Counter())[token] = count
    ranked = sorted(by_context.items(), key=lambda item: -item[1].total())[:_MISSES_SHOWN]
    return [
        {"context": context, "count": seen.total(), "next": [t for t, _ in seen.most_common(3)]}
        for context, seen in ranked
    ]
