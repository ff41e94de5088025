"""The `data` step, on tiny folders that are laid out as the public sources are."""

import json
import wave

import numpy as np
import pytest

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import EXAMPLE, find_clips
from edge_spec.training import splits
from edge_spec.training.__main__ import main
from edge_spec.training.augmentation import Surroundings
from edge_spec.training.sources.recordings import LOCALES

SAID = read_samples(EXAMPLE / "kitchen.flac")[4000:8000]
ONE_FOLDER = "words languages rooms sounds slurp snips maintie wake librispeech".split()
ONE_FOLDER += ["commands", "digits", "an4", "fleurs"]


def put(path, content=SAID):
    """All sound is WAV, whatever its name, since the reader goes by the content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode("utf-8", "surrogatepass"))
        return
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((content * 32767).astype("<i2").tobytes())


def lay_out_speech(root):
    for subset, reader in ("train-clean-5", 1088), ("train-clean-5", 2136), ("test-other", 367):
        chapter = root / f"librispeech/LibriSpeech/{subset}/{reader}/7"
        put(chapter / f"{reader}-7.trans.txt", f"{reader}-7-0000 IT'S {subset.upper()}\n")
        put(chapter / f"{reader}-7-0000.flac")
    for part, speaker in ("train", "0001"), ("test", "0003"):
        file = f"WAVE/SPEAKER{speaker}/0{speaker}0011.WAV"
        put(root / "ocean" / file)
        for table, value in (
            ("wav.scp", f"\t{file}"),
            ("text", "\tWE GO"),
            ("utt2spk", f" {speaker}"),
        ):
            put(root / "ocean" / part / table, f"0{speaker}0011{value}\n")
    names = [f"{w}/{s}_nohash_0.wav" for w in ("cat", "yes") for s in ("03401e93", "6205088b")]
    put(root / "words/testing_list.txt", "\n".join(names))
    for name in [*names, "_background_noise_/doing_the_dishes.wav"]:
        put(root / "words" / name)
    for locale in LOCALES:
        speaker = "000a" if locale in ("de", "zh-CN") else "000b"
        row = f'{speaker * 32}\tcommon_voice_{locale}_1.mp3\t"Où ça\t2'
        put(
            root / f"languages/{locale}/validated.tsv",
            f"client_id\tpath\tsentence\tup_votes\n{row}\n",
        )
        put(root / f"languages/{locale}/clips/common_voice_{locale}_1.mp3")


def lay_out_evaluation(root):
    for phrase in "alexa", "computer", "jarvis", "smart mirror":
        put(root / f"wake/audio/{phrase}/29309732.wav")
    put(root / "digits/recordings/7_theo_0.wav")
    for code in "en", "fr", "de", "nl", "es":
        put(root / f"commands/tests/wav/{code}/generated/lamp on.wav")
        home = "fixtures: {entities: [{name: Lamp, domain: light}]}"
        put(root / f"commands/tests/fixtures/{code}.yaml", home)
    for split in "train", "test":
        put(root / f"an4/etc/an4_{split}.transcription", "<s> GO </s> (an1-fash-b)\n")
    put(root / "an4/wav/an4test_clstk/fash/an1-fash-b.wav")
    for locale in "de_de", "es_419":
        put(root / f"fleurs/data/{locale}/dev.tsv", "1\t12.wav\tSo.\tso\ts o |\n")
        put(root / f"fleurs/data/{locale}/audio/dev/12.wav")


def lay_out_surroundings(root):
    echo = np.r_[np.zeros(900), 0.5, np.resize(SAID, 20_000) / 10]
    for room in "Arroyo House/Arroyo House Hall", "Other/Paul's Place (Clap)", "Other/Unknown 1":
        put(root / f"rooms/Rooms/Residential/{room}.wav", echo)
    put(root / "rooms/Rooms/Residential/Other/._Paul's Place (Clap).wav", "no sound")
    put(root / "rooms/Rooms/Public/Church/Old Church.wav", echo)
    put(root / "rooms/License.md", "MIT")
    for name in "001 - Dog bark/1-100032-A", "002 - Rain/4-17367-A", "002 - Rain/5-181766-A":
        put(root / f"sounds/{name}.ogg")
    put(root / "sounds/README.txt", "by nfrae")


def lay_out_texts(root):
    put(root / "slurp/dataset/lm/lm.txt", "super song\n")
    put(root / "slurp/dataset/slurp/devel.jsonl", '{"sentence": "order food"}\n')
    folder = root / "snips/2017-06-custom-intent-engines/PlayMusic"
    for name, title in (
        ("train_{}_full", "\ud83c\udf55"),
        ("train_{}", "x"),
        ("validate_{}", "it\n"),
    ):
        requests = {"PlayMusic": [{"data": [{"text": "Play "}, {"text": title}]}]}
        put(folder / f"{name.format('PlayMusic')}.json", json.dumps(requests, ensure_ascii=False))
    put(root / "maintie/data/gold_release.json", '[{"text": "<id> pump leaking"}]')


def step(data, *flags):
    return main(["data", str(data), str(data.parent / "work"), *map(str, flags)])


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    for lay_out in lay_out_speech, lay_out_evaluation, lay_out_surroundings, lay_out_texts:
        lay_out(root)
    return root


@pytest.fixture(scope="module")
def data(sources):
    flags = [each for name in ONE_FOLDER for each in (f"--{name}", sources / name)]
    speech = ["--speech", sources / "librispeech", sources / "ocean"]
    assert step(sources / "data", *speech, *flags) == 0
    return sources / "data"


def column(manifest, *keys):
    return [tuple(clip.row[key] for key in keys) for clip in find_clips(manifest)]


def test_manifests(data):
    for split, reader, learner in ("train", "l1088", "s0001"), ("dev", "l2136", "s0003"):
        assert column(data / f"speech/{split}.jsonl", "text", "source", "speaker") == [
            ("it's train-clean-5", "librispeech", reader),
            ("we go", "speechocean762", learner),
        ]
    words = column(data / "words/dev.jsonl", "text", "speaker")
    assert words == [("yes", "6205088b"), ("cat", "6205088b")]
    languages = column(data / "languages/dev.jsonl", "language", "text", "speaker")
    assert languages == [("de", '"Où ça', "000a000a"), ("zh", '"Où ça', "000a000a")]
    assert len(find_clips(data / "languages/train.jsonl")) == 22
    assert column(data / "wake/dev.jsonl", "text") == [
        ("computer",),
        ("jarvis",),
        ("smart mirror",),
    ]
    assert column(data / "librispeech/dev.jsonl", "text") == [("it's test-other",)]
    assert column(data / "digits/dev.jsonl", "text", "language") == [("seven", "en")]
    assert column(data / "home/dev.jsonl", "text", "voice") == [("lamp on", "synthetic")]
    assert column(data / "an4/dev.jsonl", "text") == [("go",)]
    assert column(data / "fleurs/dev.jsonl", "text", "language") == [("so", "de"), ("so", "es")]


@pytest.mark.parametrize("name", ["speech", "words", "languages"])
def test_no_speaker_is_in_both_splits_and_the_heads_get_clips(data, name):
    train, dev = (set(column(data / name / f"{s}.jsonl", "speaker")) for s in ("train", "dev"))
    assert not train & dev
    np.testing.assert_allclose(read_samples(splits.for_heads(data, name)[0].path), SAID, atol=1e-3)


def test_surroundings(data):
    rooms = sorted(file.name for file in (data / "rooms").iterdir())
    assert rooms == ["LICENSE.md", "arroyo-house-hall.flac", "paul-s-place-clap.flac"]
    for split in "train", "dev":
        (room,), (sound,) = Surroundings.of(data, split)
        assert (len(room), room.argmax()) == (SAMPLE_RATE, 40)
        assert room.max() == pytest.approx(0.9, abs=1e-3)
        assert np.corrcoef(sound[: len(SAID)], SAID)[0, 1] > 0.8


def test_texts_and_credits(data):
    assert {file.stem: file.read_text("utf-8") for file in (data / "text").iterdir()} == {
        "slurp-train": "super song\n",
        "slurp-dev": "order food\n",
        "snips-train": "Play 🍕\n",
        "snips-dev": "Play it\n",
        "maintie": "<id> pump leaking\n",
    }
    credits = (data / "CREDITS.txt").read_text("utf-8").splitlines()
    assert sorted(line.partition(":")[0] for line in credits) == sorted(["speech", *ONE_FOLDER])
    assert (data / "noise/sounds/CREDITS.txt").read_text("utf-8") == "by nfrae"


def test_an_existing_file_is_refused_before_any_work(sources, tmp_path, capsys):
    put(mine := tmp_path / "text/maintie.txt", "mine")
    assert step(tmp_path, "--slurp", sources / "slurp", "--maintie", sources / "maintie") == 1
    assert f"{mine} exists already" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == [mine.parent, mine]
    assert step(tmp_path, "--slurp", sources / "slurp") == 0
    assert mine.read_text("utf-8") == "mine"


@pytest.mark.parametrize("name", [*ONE_FOLDER, "coffee"])
def test_a_wrong_folder_is_explained_and_leaves_nothing(sources, tmp_path, capsys, name):
    assert step(tmp_path, f"--{name}", sources / "ocean") == 1
    assert f"Cannot build --{name}." in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
