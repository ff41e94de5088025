"""Writes sets of clips, as `find_clips` reads them."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import av
import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE


def write_manifest(manifest: Path, lines: Iterable[Mapping[str, Any]]) -> None:
    manifest.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")


def write_flac(path: Path, samples: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pcm = np.round(samples.clip(-1, 1) * 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flac", SAMPLE_RATE, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
