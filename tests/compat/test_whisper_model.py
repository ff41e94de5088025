"""`WhisperModel` beside faster-whisper's own."""

import inspect
import pickle
from dataclasses import asdict

import faster_whisper
import pytest
from live_support import EXAMPLE, KITCHEN, TIMER, audio

import edge_spec
from edge_spec import BatchedInferencePipeline, EdgeSpecError, WhisperModel
from edge_spec.checkpoints.finding import find_model
from edge_spec.checkpoints.models import model_folder

CLIP = str(EXAMPLE / "kitchen.flac")


@pytest.fixture(scope="module")
def model():
    return WhisperModel("tiny", "cpu", compute_type="int8", cpu_threads=1)


def test_the_constructor_takes_their_arguments_in_their_order():
    ours, theirs = (
        [(p.name, p.default) for p in inspect.signature(kind).parameters.values()][:-1]
        for kind in (WhisperModel, faster_whisper.WhisperModel)
    )
    assert ours == theirs


def test_greedy_calls_never_load_faster_whispers_model():
    model = WhisperModel("tiny", cpu_threads=1, mode="exact", language="en")
    segments, info = model.transcribe(CLIP, beam_size=1, temperature=[0.0])
    (segment,) = segments
    assert isinstance(segment, faster_whisper.transcribe.Segment)
    assert (segment.id, segment.text) == (1, f" {KITCHEN}") and -1 < segment.avg_logprob < 0
    assert (info.language, info.language_probability) == ("en", 1)
    assert info.duration == len(audio("kitchen")) / 16000
    (prompted,) = model.transcribe(CLIP, hotwords="Kitchen Lights")[0]
    assert "Kitchen Lights" in prompted.text and model._loaded is None


def test_a_detected_language_has_its_real_probability(model):
    segments, info = model.transcribe(CLIP)
    assert [segment.text for segment in segments] == [f" {KITCHEN}"]
    assert info.language == "en" and 0.5 < info.language_probability < 1
    languages = vars(info)["all_language_probs"]
    assert languages[0] == ("en", info.language_probability) and len(languages) == 99
    assert pickle.loads(pickle.dumps(info)) == info


def test_faster_whispers_functions_are_exported(tmp_path):
    assert set(faster_whisper.__all__) - {"__version__"} <= set(edge_spec.__all__)
    assert set(faster_whisper.available_models()) <= set(edge_spec.available_models())
    assert edge_spec.format_timestamp(61.5) == "01:01.500"
    folder = edge_spec.download_model("tiny", output_dir=str(tmp_path))
    segments, _ = edge_spec.WhisperModel(folder).transcribe(edge_spec.decode_audio(str(CLIP)))
    assert folder == str(tmp_path) and [segment.text for segment in segments] == [f" {KITCHEN}"]


def test_the_vad_filter_keeps_the_recordings_times(model):
    options = {"vad_filter": True, "vad_parameters": {"min_silence_duration_ms": 500}}
    segments, info = model.transcribe(audio(10, "timer", 5), "en", **options)
    (segment,) = segments
    assert segment.text.strip() == TIMER and 9 < segment.start < segment.end < 14
    assert info.duration_after_vad < 4 < 15 < info.duration
    assert not list(model.transcribe(audio(2), **options)[0])


@pytest.mark.parametrize(
    "options",
    [
        {"beam_size": 5},
        {"beam_size": 5, "language": "en", "condition_on_previous_text": False},
        {"word_timestamps": True},
        {"vad_filter": True, "word_timestamps": True},
        {
            "prefix": "Turn",
            "temperature": (0, 0.5),
            "clip_timestamps": "0,9",
            "suppress_tokens": None,
        },
    ],
)
@pytest.mark.parametrize("batched", [False, True])
def test_the_usual_calls_hand_nothing_over(options, batched):
    model = WhisperModel("tiny", device="cpu", compute_type="int8")
    if batched:
        options = options | {"batch_size": 16, "clip_timestamps": [{"start": 0, "end": 9}]}
    caller = BatchedInferencePipeline(model=model) if batched else model
    segments, info = caller.transcribe(CLIP, **options)
    (segment,) = segments
    assert segment.text == f" {KITCHEN}" and 0 < segment.no_speech_prob < 0.3
    assert info.language == "en" and 0.5 < info.language_probability <= 1
    if "word_timestamps" in options:
        assert "".join(word.word for word in segment.words) == segment.text
    assert asdict(info) and model._loaded is None


def test_a_call_beyond_plain_decoding_has_faster_whispers_other_defaults(model):
    segments, info = model.transcribe(audio("kitchen", 3, "timer"), beam_size=5)
    assert len(list(segments)) == 2 and len(info.transcription_options.temperatures) == 6


def test_their_batched_pipeline_takes_our_model(model):
    (segment,) = faster_whisper.BatchedInferencePipeline(model).transcribe(CLIP, "en")[0]
    assert segment.text == f" {KITCHEN}"


@pytest.mark.parametrize("name", faster_whisper.available_models())
def test_faster_whispers_own_downloads_are_found(tmp_path, name):
    repository = faster_whisper.utils._MODELS[name].replace("/", "--")
    (folder := tmp_path / f"models--{repository}" / "snapshots" / "abc").mkdir(parents=True)
    (folder / "model.bin").touch()
    assert find_model(name, [tmp_path], local_only=True) == folder


@pytest.mark.parametrize("options", [{"multilingual": True}, {"initial_prompt": [1, 2]}])
def test_a_rare_option_is_faster_whispers_own_result(model, options):
    stock = faster_whisper.WhisperModel(str(model_folder("tiny")), "cpu", 0, "int8", 1)
    expected = list(stock.transcribe(audio("kitchen"), "en", **{"beam_size": 1} | options)[0])
    assert list(model.transcribe(audio("kitchen"), "en", **options)[0]) == expected != []


def test_unknown_arguments_are_errors(model):
    with pytest.raises(TypeError, match="beams"):
        model.transcribe(CLIP, beams=3)
    with pytest.raises(TypeError):
        WhisperModel("tiny", no_such_setting=1)


def test_download_root_gets_the_model_and_then_serves_it_offline(tmp_path, monkeypatch):
    saved = find_model("tiny", [tmp_path / "models"], local_only=False)
    assert saved.parent == tmp_path / "models" and (saved / "model.bin").is_file()
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path / "empty"))
    assert find_model("tiny", [tmp_path, tmp_path / "models"], local_only=True) == saved
    with pytest.raises(EdgeSpecError, match="edge-spec download"):
        find_model("nobody/nothing", [tmp_path], local_only=True)
