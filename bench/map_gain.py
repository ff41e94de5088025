"""What a map gains on a set of clips, and what its look-ups cost.

    python -m bench.map_gain MANIFEST MAP_OR_CORPUS [--model base] [--threads 2]

Each clip is heard once with the map and once without, so no draft is cached from a repetition.
The two take turns to go first, and share a recognizer: two equal ones can differ by 8% in speed.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.drafting.draft import Draft, Limits
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.drafting.map_source import MapSource
from edge_spec.options import Options
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.results import Transcript
from edge_spec.whisper.tokenizer import load_tokenizer
from tokenmap_builder.evaluation import Replay

LONG_RUN = 8


class _Timed:
    def __init__(self, drafter: MapDrafter) -> None:
        self._drafter, self.seconds = drafter, 0.0

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        started = time.perf_counter()
        draft = self._drafter.propose(text, limits)
        self.seconds += time.perf_counter() - started
        return draft


def report(manifest: Path, source: Path, model: str, threads: int) -> None:
    clips = [read_samples(clip.path) for clip in find_clips(manifest)]
    without, with_map, look_up_ms = _transcribe(clips, source, model, threads)
    plain_ms, map_ms = (sum(r.stats.decode_ms for r in arm) for arm in (without, with_map))
    tokens = sum(len(result.tokens) + 1 for result in with_map)
    runs = [run for result in with_map for run in result.stats.runs]
    same = sum(a.tokens == b.tokens for a, b in zip(without, with_map, strict=True))
    long_runs = sum(max(r.stats.runs, default=0) >= LONG_RUN for r in with_map)
    best = _best_ranked(with_map, source, model)
    print(f"clips: {len(clips)}, same tokens with and without the map: {same}")
    print(f"shortest transcript: {min(len(result.tokens) for result in with_map)} tokens")
    print(f"tokens per pass: {tokens / sum(result.stats.passes for result in with_map):.2f}")
    print(f"best-ranked draft tokens accepted: {best['accepted']} of {best['tried']}", end=" ")
    print(f"({best['accepted'] / max(best['tried'], 1):.1%})")
    print(f"clips with a run of {LONG_RUN} or more: {long_runs}, longest run: {max(runs)}")
    print(f"token loop: {plain_ms / len(clips):.1f} ms without the map,", end=" ")
    print(f"{map_ms / len(clips):.1f} ms with it: {plain_ms / map_ms:.2f}x")
    print(f"look-ups: {look_up_ms / map_ms:.1%} of the token loop")


def _transcribe(
    clips: Sequence[np.ndarray], source: Path, model: str, threads: int
) -> tuple[list[Transcript], list[Transcript], float]:
    pipeline = Pipeline(Options(model, token_map=source, language="en", threads=threads))
    timed = _Timed(pipeline.maps.current())
    without: list[Transcript] = []
    with_map: list[Transcript] = []
    arms = [
        (Request("en", drafter=lambda *_: None), without),
        (Request("en", drafter=lambda *_: timed), with_map),
    ]
    pipeline.recognize(clips[0][: len(clips[0]) // 2], Request("en"))  # touches the weights
    for clip in clips:
        for request, results in arms:
            results.append(pipeline.recognize(clip, request).transcript)
        arms.reverse()
    return without, with_map, 1000 * timed.seconds


def _best_ranked(results: Sequence[Transcript], source: Path, model: str) -> Counter[str]:
    """Drafts depend on the text alone, so replaying the output gives the same drafts again."""
    tokenizer, counts = load_tokenizer(model), Counter[str]()
    drafter = MapSource(source, tokenizer, model, "en").current()
    for result in results:
        replay = Replay(result.tokens, tokenizer.end)
        replay.run(drafter)
        counts.update(tried=replay.best_tried, accepted=replay.best_accepted)
    return counts


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("map", type=Path)
    add_options(parser)
    arguments = parser.parse_args()
    report(arguments.manifest, arguments.map, arguments.model, arguments.threads)


if __name__ == "__main__":
    main()
