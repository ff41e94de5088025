"""The speech that heads and fits are trained on.

A speaker's name alone gives the split, by the rules that the shipped heads were trained under. So
no speaker is in both, and no `dev` file has a speaker that those heads have heard.
"""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

from edge_spec.audio.reading import read_samples
from edge_spec.training.manifests import write_flac
from edge_spec.training.sources.sets import Labelled, librispeech_clips, spread, write_set

_DEV_SPEAKERS = (
    "l2136 l4680 s0003 s0112 s0131 s0457 s0739 s1039 s1064 s1156 s1336 s1407 s1418 s1502 s2027 "
    "s2059 s2129 s2380 s2450 s2740 s2981 s3002 s3021 s3068 s3208 s3423 s3636 s5551 s6048 s8581 "
    "s9608 s9617 s9634"
).split()
_CONTROL_WORDS = "yes no up down left right on off stop go".split()
_CLIPS_OF_A_WORD = {"train": 120, "dev": 28}  # all the other words together count as one
LOCALES = "ca cs de el en es et fi fr hu id it ja lt lv nl pl pt ro ru sl sv-SE tr zh-CN".split()


def _splits(clips: list[Labelled], is_dev: Callable[[str], bool]) -> dict[str, list[Labelled]]:
    return {
        split: [clip for clip in clips if is_dev(clip[1]["speaker"]) == (split == "dev")]
        for split in ("train", "dev")
    }


def speech(librispeech: Path, speechocean: Path, data: Path) -> None:
    """LibriSpeech train-clean-5, by Panayotov et al. and the readers of LibriVox (CC BY 4.0), and
    jimbozhang/speechocean762, by Zhang et al. (free for commercial and other use)"""
    clips = [
        (file, labels | {"source": "librispeech", "speaker": f"l{file.parents[1].name}"})
        for file, labels in librispeech_clips(librispeech, "train-clean-5")
    ]
    clips += _learners(speechocean)
    for split, own in _splits(clips, lambda speaker: speaker in _DEV_SPEAKERS).items():
        write_set(data / "speech" / f"{split}.jsonl", own)


def _learners(source: Path) -> Iterator[Labelled]:
    def table(file: Path) -> dict[str, str]:
        return dict(line.split(maxsplit=1) for line in file.read_text("utf-8").splitlines())

    for part in (source / "train", source / "test"):
        files, texts, speakers = (table(part / name) for name in ("wav.scp", "text", "utt2spk"))
        for name, file in files.items():
            text, speaker = texts[name].lower(), f"s{speakers[name]}"
            yield source / file, {"text": text, "source": "speechocean762", "speaker": speaker}


def words(source: Path, data: Path) -> None:
    """Speech Commands v0.02, which also has the noise, by Pete Warden and Google (CC BY 4.0)"""
    dishes = source / "_background_noise_" / "doing_the_dishes.wav"
    write_flac(data / "noise" / "dishes.flac", read_samples(dishes))
    names = sorted((source / "testing_list.txt").read_text("utf-8").split())
    clips = [
        (file, {"text": file.parent.name, "speaker": file.name.partition("_")[0]})
        for file in (source / name for name in names)
    ]
    for split, own in _splits(clips, lambda speaker: speaker[0] in "67").items():
        groups = [[clip for clip in own if clip[1]["text"] == word] for word in _CONTROL_WORDS]
        groups.append([clip for clip in own if clip[1]["text"] not in _CONTROL_WORDS])
        chosen = (clip for group in groups for clip in spread(group, _CLIPS_OF_A_WORD[split]))
        write_set(data / "words" / f"{split}.jsonl", chosen)


def languages(source: Path, data: Path) -> None:
    """omnilingo/rsample-100-cv-corpus-6.1-2020-12-11, a sample of Common Voice 6.1, by Mozilla
    and its contributors (CC0)"""
    clips = [clip for locale in LOCALES for clip in _common_voice(source / locale)]
    for split, own in _splits(clips, lambda speaker: int(speaker[:4], 16) % 5 == 0).items():
        write_set(data / "languages" / f"{split}.jsonl", own)


def _common_voice(folder: Path) -> Iterator[Labelled]:
    with (folder / "validated.tsv").open(encoding="utf-8", newline="") as table:
        # A sentence may open a quotation that it never closes.
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            labels = {"language": folder.name[:2], "text": row["sentence"]}
            yield folder / "clips" / row["path"], labels | {"speaker": row["client_id"][:8]}
