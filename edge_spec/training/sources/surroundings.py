"""The rooms and everyday sounds that `Surroundings` reads.

It splits them by their place in the order of names. One more home or fold would move what the
shipped heads were trained on into `dev`.
"""

import re
import shutil
from pathlib import Path

import av
import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.errors import EdgeSpecError
from edge_spec.training.manifests import write_flac
from edge_spec.training.sources.sets import files_in

_HOMES = "arroyo college colonial old paul ranch tile villa".split()
_LEAD = SAMPLE_RATE // 400  # samples before the direct sound's peak, which hold its rise
_PEAK = 0.9


def _slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z\d]+", name.lower()))


def rooms(source: Path, data: Path) -> None:
    """itsmusician/IR-Library, by Conner (MIT)"""
    (data / "rooms").mkdir()
    shutil.copyfile(source / "License.md", data / "rooms" / "LICENSE.md")
    for file in files_in(source, "Rooms/Residential/*/*.wav"):
        if (name := _slug(file.stem)).partition("-")[0] in _HOMES:
            echo = read_samples(file)
            if not echo.any():
                raise EdgeSpecError(f"{file} is silent.")
            direct = int(np.abs(echo).argmax())
            cut = echo[max(direct - _LEAD, 0) :][:SAMPLE_RATE]
            write_flac(data / "rooms" / f"{name}.flac", cut * _PEAK / abs(echo[direct]))


def sounds(source: Path, data: Path) -> None:
    """karoldvl/ESC-10 at commit 553c8f1, its last with audio, by Karol Piczak and those in
    noise/sounds/CREDITS.txt (CC BY 3.0)"""
    (folder := data / "noise" / "sounds").mkdir(parents=True)
    for file in files_in(source, "* - */[1-4]-*.ogg"):
        kind = _slug(file.parent.name.partition(" - ")[2])
        _write_opus(folder / f"{kind}-{file.stem}.opus", read_samples(file))
    shutil.copyfile(source / "README.txt", folder / "CREDITS.txt")


def _write_opus(path: Path, samples: np.ndarray) -> None:
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono")
        stream.bit_rate = 32_000
        container.mux(stream.encode(frame) + stream.encode(None))
