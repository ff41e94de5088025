"""The main job on another platform: the bundled clips, with a map and a grammar, on Whisper tiny.

python -m bench.platforms.main_job EXPECTED_KERNEL_PATH
"""

import platform
import sys

from edge_spec import Grammar, Intent, Recognizer
from edge_spec.benchmark.clips import EXAMPLE, find_clips
from edge_spec.text.scoring import units


def main() -> int:
    with Recognizer("tiny", EXAMPLE / "commands.txt", language="en", threads=2) as recognizer:
        print(platform.system(), platform.machine(), recognizer.kernels, flush=True)
        checks = {"kernel path": sys.argv[1] in ("any", recognizer.kernels)}
        for clip in find_clips(EXAMPLE / "clips.jsonl"):
            text = recognizer.transcribe(clip.path).text
            checks[text] = units(text) == units(clip.text or "")
        result = recognizer.transcribe(
            EXAMPLE / "timer.flac", grammar=Grammar(EXAMPLE / "grammar.yaml")
        )
        checks[str(result.intent)] = result.intent == Intent("StartTimer", {"minutes": 10})
    for name, passed in checks.items():
        print("ok  " if passed else "FAIL", name)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
