"""Long recordings beside faster-whisper: python -m bench.long_audio DATA

Both transcribe the librispeech clips, joined into one file, with the same int8 model and threads.
Memory is the peak of `edge-spec transcribe` on that recording, repeated to length.
"""

import subprocess
import tempfile
import time
import wave
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import faster_whisper
import psutil

from bench.data import clips
from bench.processes import EDGE_SPEC, options_of, parser_for, pcm
from edge_spec import Recognizer
from edge_spec.checkpoints.models import model_folder
from edge_spec.text.scoring import count_errors


def write(path: Path, sound: bytes, seconds: float) -> str:
    size = 2 * round(seconds * 16000)
    with wave.open(str(path), "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        for start in range(0, size, len(sound)):
            writer.writeframes(sound[: size - start])
    return str(path)


def peak_mb(command: list[str]) -> float:
    # Sampled, because a child's ru_maxrss starts from its parent's.
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, watched.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(process.returncode)
    return peak / 2**20


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="compared with a tenth of it")
    parser.add_argument("--clips", type=int, default=50)
    args = parser.parse_args()
    spoken = list(clips(args.data, "librispeech-dev"))[: args.clips]
    sound = b"".join(pcm(clip.samples) for clip in spoken)
    reference, seconds = " ".join(clip.text or "" for clip in spoken), len(sound) / 32000

    ours = Recognizer(args.model, language="en", threads=args.threads)
    stock = faster_whisper.WhisperModel(
        str(model_folder(args.model)), "cpu", compute_type="int8", cpu_threads=args.threads
    )

    def theirs(path: str, **options: object) -> str:
        return "".join(s.text for s in stock.transcribe(path, "en", beam_size=1, **options)[0])

    arms: dict[str, Callable[[str], str]] = {
        "edge-spec": lambda path: ours.transcribe(path).text,
        "faster-whisper, greedy": theirs,
        "faster-whisper, greedy, without timestamps or previous text": partial(
            theirs, without_timestamps=True, condition_on_previous_text=False
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        short = write(Path(folder, "short.wav"), sound, 5)
        whole = write(Path(folder, "whole.wav"), sound, seconds)
        times = []
        for name, transcribe in arms.items():
            transcribe(short)
            began = time.perf_counter()
            text = transcribe(whole)
            times.append(time.perf_counter() - began)
            errors = count_errors(reference, text)
            print(
                f"{name}: {errors.count}/{errors.length} word errors ({errors.rate:.1%}), "
                f"{times[-1]:.1f} s for {seconds:.0f} s, {times[-1] / times[0]:.2f}x our time"
            )
        command = [*EDGE_SPEC, "transcribe", *options_of(args)]
        small, large = (
            peak_mb([*command, write(Path(folder, "long.wav"), sound, 60 * minutes)])
            for minutes in (args.minutes / 10, args.minutes)
        )
    print(
        f"Peak memory: {small:.0f} MB for {args.minutes / 10:g} minutes, "
        f"{large:.0f} MB for {args.minutes:g} ({large / small:.2f}x)"
    )


if __name__ == "__main__":
    main()
