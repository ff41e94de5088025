"""`WhisperModel` and `BatchedInferencePipeline` beside faster-whisper's, at the same settings.

python -m bench.compat DATA --scorer coffee_score.py [orders long batched memory]
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import faster_whisper
import numpy as np

import edge_spec
from bench.data import clips
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.checkpoints.models import model_folder
from edge_spec.text.scoring import count_errors
from edge_spec.text.words import split_words

PARTS = ("orders", "long", "batched", "memory")
_REST = 0.25  # seconds, for CTranslate2's threads to stop spinning
_PEAK_MEMORY = """
import sys, edge_spec
model = edge_spec.WhisperModel(sys.argv[1], cpu_threads=2)
sum(1 for _ in model.transcribe(sys.argv[2], "en", word_timestamps=True)[0])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def _timed(segments: Callable[[], Iterable[Any]]) -> tuple[float, list[Any]]:
    time.sleep(_REST)
    began = time.perf_counter()
    found = list(segments())
    return time.perf_counter() - began, found


def _text(segments: Iterable[Any]) -> str:
    return "".join(segment.text for segment in segments)


def _share_of_close_ends(ours: list[Any], theirs: list[Any]) -> str:
    words = [[word for segment in each for word in segment.words] for each in (ours, theirs)]
    keys = [["".join(split_words(word.word)) for word in each] for each in words]
    blocks = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_matching_blocks()
    gaps = [abs(words[0][a + i].end - words[1][b + i].end) for a, b, n in blocks for i in range(n)]
    return f"{np.mean(np.array(gaps) <= 0.1001):.1%} of {len(gaps)} shared words end within 100 ms"


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, settings = args, {"compute_type": "int8", "cpu_threads": 2}
        folder = str(model_folder(args.model))
        self.models = [
            each.WhisperModel(folder, "cpu", **settings) for each in (edge_spec, faster_whisper)
        ]
        self.read = list(clips(args.data, "librispeech-dev"))
        self.recording = np.concatenate([clip.samples for clip in self.read])
        self.is_right = runpy.run_path(str(args.scorer))["is_right"]
        self._both(self.models, self.read[0].samples, word_timestamps=True)

    def orders(self) -> None:
        seconds, right = [], np.zeros(2, int)
        for clip in list(clips(self.args.data, "coffee-dev"))[: self.args.limit]:
            settings = {"beam_size": 5, "word_timestamps": True, "without_timestamps": False}
            both = self._both(self.models, clip.samples, **settings)
            seconds.append([each for each, _ in both])
            right += [self.is_right(_text(segments), clip.slots) for _, segments in both]
        ours, theirs = 1e3 * np.median(seconds, axis=0)
        print(
            f"orders: p50 {ours:.0f} against {theirs:.0f} ms, {theirs / ours:.1f} times;", end=" "
        )
        print(f"right: {right[0]} against {right[1]} of {len(seconds)}")

    def long(self) -> None:
        for beam in (1, 5):
            both = self._both(self.models, self.recording, beam_size=beam, word_timestamps=True)
            print(
                f"long, beam {beam}: {self._compared(both)};",
                _share_of_close_ends(both[0][1], both[1][1]),
            )

    def batched(self) -> None:
        pairs = zip((edge_spec, faster_whisper), self.models, strict=True)
        batched = [package.BatchedInferencePipeline(model) for package, model in pairs]
        print("batched, long:", self._compared(self._both(batched, self.recording, beam_size=1)))
        orders = [
            c.samples
            for name in ("coffee-dev", "coffee-train")
            for c in clips(self.args.data, name)
        ]
        # Their best way through many short files is one recording, which fills its 30 s windows.
        (ours, _), (theirs, _) = self._both(batched, np.concatenate(orders), beam_size=1)
        with edge_spec.Recognizer(self.args.model, language="en", threads=2) as recognizer:
            apart, _ = _timed(lambda: recognizer.transcribe_many(orders))
        print(f"batched, {len(orders)} orders joined: {ours:.1f} against {theirs:.1f} s,", end=" ")
        print(f"{theirs / ours:.1f} times; as files, ours take {apart:.1f} s")

    def memory(self) -> None:
        """On Linux."""
        for copies in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                with wave.open(path := f"{folder}/long.wav", "wb") as file:
                    file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                    file.writeframes((self.recording * 32767).astype("<i2").tobytes() * copies)
                peak = subprocess.check_output(
                    [sys.executable, "-c", _PEAK_MEMORY, self.args.model, path]
                )
            minutes = copies * len(self.recording) / SAMPLE_RATE / 60
            print(f"{minutes:.0f} minutes: at most {int(peak) / 1024:.0f} MB")

    def _both(self, models: list[Any], samples: np.ndarray, **settings: Any) -> list[Any]:
        def timed(model: Any) -> tuple[float, list[Any]]:
            return _timed(lambda: model.transcribe(samples, "en", **settings)[0])

        return list(map(timed, models))

    def _compared(self, both: list[Any]) -> str:
        said = " ".join(clip.text or "" for clip in self.read)
        errors = [count_errors(said, _text(segments), "en") for _, segments in both]
        rates = " against ".join(f"{each.count / each.length:.1%}" for each in errors)
        (ours, _), (theirs, _) = both
        return f"{ours:.1f} against {theirs:.1f} s, {theirs / ours:.1f} times; word errors {rates}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.compat", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--scorer", type=Path, required=True, help="a file that defines is_right")
    parser.add_argument("--model", default="base")
    parser.add_argument("--limit", type=int, help="of the orders")
    study = Study(args := parser.parse_args())
    for part in args.parts:
        getattr(study, part)()


if __name__ == "__main__":
    main()
