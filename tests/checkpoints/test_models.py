"""Getting, converting and caching models and kernels."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from engine_tools import CORPUS, TEXTS, clip, tokenizer
from ml_dtypes import bfloat16
from safetensors.numpy import load_file, save_file

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.checkpoints import conversion, hub
from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.checkpoints.models import model_folder
from edge_spec.kernels import cpu, library
from edge_spec.storage import cache_folder, cached
from edge_spec.whisper.settings import ModelSettings
from edge_spec.whisper.tokenizer import load_tokenizer

CHECKPOINT = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, but for the kernels and Whisper tiny."""
    compiled, tiny = library.compiled_folder(cpu.choose_path()), model_folder("tiny")
    for folder in (compiled, tiny):
        shutil.copytree(folder, tmp_path / "cache" / folder.relative_to(cache_folder()))
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("precision", ["float16", "float32"])
def test_a_float_model_without_a_tokenizer_gives_the_int8_weights(tmp_path, own_cache, precision):
    files, folder = hub.fetch_present("openai/whisper-tiny", CHECKPOINT), tmp_path / "model"
    conversion.convert(files, folder, "tiny", precision)
    (folder / "tokenizer.json").unlink()
    for name in ("decoder/projection/weight", "encoder/conv2/weight"):
        ours, theirs = (ModelFile(at).quantized(name) for at in (folder, model_folder("tiny")))
        np.testing.assert_array_equal(ours[0], theirs[0])
        np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-6)
    if precision == "float16":
        assert Recognizer(folder).transcribe(clip("kitchen")).text == TEXTS["kitchen"]


def test_a_folder_of_safetensors_is_converted_once(tmp_path, own_cache):
    for name, file in hub.fetch_present("openai/whisper-tiny", CHECKPOINT).items():
        shutil.copyfile(file, tmp_path / name)
    converted = model_folder(tmp_path) / "model.bin"
    written = converted.stat().st_mtime_ns
    assert converted.read_bytes() == (model_folder("tiny") / "model.bin").read_bytes()
    assert (model_folder(tmp_path) / "model.bin").stat().st_mtime_ns == written


def test_a_checkpoint_with_vocab_and_merges_needs_no_tokenizer_json(tmp_path, own_cache):
    names = [*set(CHECKPOINT) - {"tokenizer.json"}, "vocab.json", "merges.txt"]
    for name, file in hub.fetch_present("openai/whisper-tiny", names).items():
        shutil.copyfile(file, tmp_path / name)
    built, text = load_tokenizer(str(tmp_path)), " Grüße, 你好: it's  42%!"
    assert (built.fingerprint, built.languages) == (tokenizer().fingerprint, tokenizer().languages)
    assert built.encode(text) == tokenizer().encode(text)
    assert Recognizer(tmp_path).transcribe(clip("kitchen")).text == TEXTS["kitchen"]
    (tmp_path / "merges.txt").unlink()
    with pytest.raises(EdgeSpecError, match="needs tokenizer.json, or vocab.json and merges.txt"):
        model_folder(tmp_path)


def test_a_model_with_the_vocabulary_of_large_v3_never_gets_tinys_special_tokens(
    tmp_path, own_cache
):
    """It is tiny, with a row for Cantonese put in where large-v3 has it."""
    files = hub.fetch_present("openai/whisper-tiny", [*CHECKPOINT, "vocab.json", "merges.txt"])
    tensors, table = load_file(files["model.safetensors"]), "model.decoder.embed_tokens.weight"
    tensors[table] = np.insert(tensors[table], tokenizer().special("translate"), 0, axis=0)
    config = json.loads(files["config.json"].read_text()) | {"vocab_size": 51866}
    save_file(tensors, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(config | {"suppress_tokens": []}))
    files |= {name: tmp_path / name for name in ("model.safetensors", "config.json")}
    with pytest.raises(EdgeSpecError, match="for a model of 51865 tokens"):
        conversion.convert(files, tmp_path / "refused", "it")
    tinys, _ = files.pop("tokenizer.json"), files.pop("generation_config.json")
    conversion.convert(files, folder := tmp_path / "model", "it")
    (folder / "tokenizer.json").unlink()
    assert load_tokenizer(str(folder)).first_time == tokenizer().first_time + 1
    with Recognizer(folder) as model:
        assert "yue" in model.languages
        assert model.transcribe(clip("kitchen")).text == TEXTS["kitchen"]
    shutil.copyfile(tinys, folder / "tokenizer.json")
    with pytest.raises(EdgeSpecError, match="for a model of 51865 tokens"):
        Recognizer(folder)


def test_a_downloaded_model_is_kept_once(tmp_path):
    folders = {"EDGE_SPEC_CACHE": str(tmp_path / "ours"), "HF_HUB_CACHE": str(tmp_path / "theirs")}
    command = [sys.executable, "-m", "edge_spec", "download", "tiny"]
    subprocess.run(command, env=os.environ | folders, check=True)
    large = [file.name for file in tmp_path.rglob("*") if file.lstat().st_size > 10**7]
    assert large == ["model.bin"]


def test_a_fine_tuned_model_is_converted_again_when_its_source_changes(
    tmp_path, own_cache, monkeypatch
):
    def convert(files, target, label):
        target.mkdir()
        (target / "model.bin").write_text(files["config.json"].read_text())

    monkeypatch.setattr(conversion, "convert", convert)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "fetch", lambda *file, **_: hub.on_disk(*file))
    local, repository = tmp_path / "local", tmp_path / "models--me--mine"
    for folder in (local, repository / "refs"):
        folder.mkdir(parents=True)
    (local / "model.safetensors").touch()
    for revision in ("a" * 40, "b" * 40):
        config = json.dumps({"model_type": "whisper", "trained": revision})
        (snapshot := repository / "snapshots" / revision).mkdir(parents=True)
        (repository / "refs" / "main").write_text(revision)
        for folder, model in ((local, local), (snapshot, "me/mine")):
            (folder / "config.json").write_text(config)
            assert (model_folder(model) / "model.bin").read_text() == config
    shutil.rmtree(repository)
    assert (model_folder("me/mine") / "model.bin").read_text() == config


def test_a_cached_model_loads_with_no_connection(monkeypatch):
    model_folder("tiny")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("went online"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("went online"))
    assert Recognizer("openai/whisper-tiny").transcribe(clip("kitchen")).text == TEXTS["kitchen"]


@pytest.mark.parametrize("keep", [0, 3, 100, 20_000_000, -1])
def test_a_cut_model_is_named(tmp_path, keep):
    folder = shutil.copytree(model_folder("tiny"), tmp_path / "model")
    (folder / "model.bin").write_bytes((folder / "model.bin").read_bytes()[:keep])
    with pytest.raises(EdgeSpecError, match="cut short or damaged"):
        ModelFile(folder)


def test_wrong_models_are_named(tmp_path):
    with pytest.raises(EdgeSpecError, match="The names are tiny, base"):
        model_folder("tinny")
    with pytest.raises(EdgeSpecError, match="neither model.bin nor safetensors"):
        model_folder(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"nonsense")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(EdgeSpecError, match="not a Whisper model"):
        model_folder(tmp_path)


def transcribed(*more):
    command = [sys.executable, "-m", "edge_spec", "transcribe", "--model", "tiny", "--map", CORPUS]
    done = subprocess.run([*command, *more, CORPUS.with_name("kitchen.flac")], capture_output=True)
    assert done.stdout.decode().strip() == TEXTS["kitchen"] and b"\r" not in done.stderr
    return done.stderr.decode()


def test_damaged_caches_are_rebuilt(own_cache):
    transcribed()
    files = [*own_cache.glob("packed/*/arrays.bin"), *own_cache.glob("maps/*.tokenmap")]
    for file in files:
        with file.open("r+b") as opened:
            opened.seek(file.stat().st_size // 2)
            opened.write(b"one flaw")
    (code,) = own_cache.glob("kernels/*/kernels.o")
    os.truncate(code, 1000)
    assert transcribed().count("is damaged") == len(files) + 1 == 5
    assert transcribed() == ""


def test_a_copied_cache_needs_no_writing(own_cache, tmp_path, monkeypatch):
    transcribed()
    copy = shutil.copytree(own_cache, tmp_path / "copy", copy_function=shutil.copyfile)
    before = sorted(copy.rglob("*"))
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(copy))
    assert transcribed() == "" and sorted(copy.rglob("*")) == before
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    assert cached("maps/new", lambda path: path.write_text("made")).read_text() == "made"
    assert sorted(copy.rglob("*")) == before


def test_a_fine_tuned_checkpoint_in_bfloat16_with_its_own_projection(tmp_path, own_cache):
    files = hub.fetch_present("openai/whisper-tiny", CHECKPOINT)
    tensors = {k: v.astype(bfloat16) for k, v in load_file(files.pop("model.safetensors")).items()}
    projection = tensors["proj_out.weight"] = tensors["model.decoder.embed_tokens.weight"].copy()
    kitchen, garden = (tokenizer().encode(word)[0] for word in (" kitchen", " garden"))
    projection[[kitchen, garden]] = projection[[garden, kitchen]]
    save_file(tensors, tmp_path / "model.safetensors")
    for name, file in files.items():
        shutil.copyfile(file, tmp_path / name)
    assert "the garden" in Recognizer(tmp_path).transcribe(clip("kitchen")).text


def test_a_model_that_lists_no_suppressed_tokens_gets_faster_whispers(tmp_path):
    from faster_whisper.tokenizer import Tokenizer

    (tmp_path / "config.json").write_text("{}")
    theirs = Tokenizer(tokenizer().backend, True, "transcribe", "en").non_speech_tokens
    assert ModelSettings(tmp_path, tokenizer()).suppressed == list(theirs)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("engine", ["native", "ctranslate2", "reference"])
def test_after_a_fork_a_recognizer_works_or_says_why_not(engine):
    program = f"""
import gc, os, edge_spec
gc.disable()
recognizer = edge_spec.Recognizer("tiny", engine={engine!r})
recognizer.transcribe(clip := {str(CORPUS.with_name("kitchen.flac"))!r})
if os.fork():
    raise SystemExit(os.wait()[1])
gc.collect()
with recognizer:
    try:
        print(recognizer.transcribe(clip).text)
    except edge_spec.EdgeSpecError as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=100)
    assert (TEXTS["kitchen"] if engine == "native" else "survive a fork") in said


def test_racing_and_interrupted_writers_leave_one_whole_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path))
    made = []

    def interrupted(path):
        path.write_text("half")
        raise KeyboardInterrupt

    def slow(path):
        path.write_text("half")
        time.sleep(0.1)
        made.append(path.write_text("whole"))

    with pytest.raises(KeyboardInterrupt):
        cached("things/one", interrupted)
    (tmp_path / "things" / ".one.killed.partial").mkdir()
    writers = [threading.Thread(target=cached, args=("things/one", slow)) for _ in range(3)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(made) == 1
    assert (tmp_path / "things" / "one").read_text() == "whole"
    assert not list(tmp_path.rglob("*.partial"))


def test_special_tokens_in_text_stay_text():
    tokens = tokenizer().encode("<|endoftext|>")
    assert max(tokens) < tokenizer().end
    assert tokenizer().decode(tokens) == "<|endoftext|>"
