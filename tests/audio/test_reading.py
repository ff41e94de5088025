import io
import socket
import subprocess
import sys
import tracemalloc
import wave

import av
import numpy as np
import pytest

from edge_spec import EdgeSpecError
from edge_spec.audio.reading import read_blocks, read_samples
from edge_spec.audio.resampling import Resampler


def tone(rate, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


def assert_is_tone(samples, gain=1.0, tolerance=0.002):
    assert samples.dtype == np.float32 and samples.shape == (16000,)
    assert np.abs(samples - gain * tone(16000))[200:-200].max() < tolerance


def pcm(samples, width, channels=1):
    whole = np.round(np.repeat(samples, channels) * 2 ** (8 * width - 1)).astype("<i8")
    return (whole + 128 * (width == 1)).view(np.uint8).reshape(-1, 8)[:, :width].tobytes()


def wav(samples, rate=16000, width=2, channels=1):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(pcm(samples, width, channels))
    return file.getvalue()


def encoded(samples, container, codec, rate=48000):
    file = io.BytesIO()
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate = rate
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate, layout="mono")
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def test_a_lossy_file_that_decodes_past_full_scale_is_read():
    samples = tone(48000) * 1000
    assert np.abs(read_samples(io.BytesIO(encoded(samples, "adts", "aac")))).max() < 1.5


FORMATS = [(8000, 1, 1), (16000, 2, 1), (44100, 2, 2), (48000, 3, 6), (96000, 4, 10)]


@pytest.mark.parametrize(("rate", "width", "channels"), FORMATS)
def test_wav_of_any_rate_width_and_channels(tmp_path, rate, width, channels):
    path = tmp_path / "küche 100%d.wav"
    path.write_bytes(wav(tone(rate), rate, width, channels))
    assert_is_tone(read_samples(path), tolerance=0.01 if width == 1 else 0.002)


@pytest.mark.parametrize(("rate", "width", "channels"), FORMATS)
def test_a_stream_does_not_depend_on_where_it_is_cut(rate, width, channels):
    data = pcm(tone(rate), width, channels)
    cuts = [0, *sorted(np.random.default_rng(rate).integers(len(data), size=50)), len(data)]
    resampler = Resampler(rate, width, channels)
    blocks = [resampler.feed(data[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]
    streamed = np.concatenate([*blocks, resampler.flush()])
    assert_is_tone(streamed, tolerance=0.01 if width == 1 else 0.002)
    assert np.array_equal(streamed, np.concatenate([resampler.feed(data), resampler.flush()]))


@pytest.mark.parametrize(
    ("container", "codec"), [("flac", "flac"), ("mp3", "mp3"), ("ogg", "libopus"), ("mp4", "aac")]
)
def test_compressed_files_are_known_by_content(tmp_path, container, codec):
    path = tmp_path / "misnamed.wav"
    path.write_bytes(encoded(tone(48000), container, codec))
    samples = read_samples(str(path))
    assert len(samples) == pytest.approx(16000, abs=800)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == 440


def test_mp3_files_joined_end_to_end_are_read_whole():
    joined = b"".join(encoded(tone(rate), "mp3", "mp3", rate) for rate in (48000, 44100))
    assert len(read_samples(io.BytesIO(joined))) == pytest.approx(32000, abs=3000)


def test_a_pipe_is_read():
    class Pipe:
        read = io.BytesIO(wav(tone(16000))).read

    assert_is_tone(read_samples(Pipe()))


def test_arrays():
    assert_is_tone(read_samples(tone(16000)[:, None]))
    assert_is_tone(read_samples((tone(8000) * 32768).astype(np.int16), 8000))
    assert_is_tone(read_samples(np.stack([tone(44100), 0 * tone(44100)], 1), 44100), gain=0.5)


def test_a_ready_array_is_not_copied_and_needs_no_ffmpeg():
    script = (
        "import sys, numpy as np; from edge_spec.audio.reading import read_samples\n"
        "samples = np.zeros(48000, np.float32)\n"
        "assert np.shares_memory(read_samples(samples), samples) and 'av' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_empty_audio_is_no_error():
    for audio in (np.zeros(0), np.zeros((0, 2), np.int16), io.BytesIO(wav(np.zeros(0)))):
        assert read_samples(audio).shape == (0,)


def test_a_long_file_is_read_in_bounded_memory(tmp_path):
    path = tmp_path / "long.wav"
    path.write_bytes(wav(tone(8000, 300), 8000))
    tracemalloc.start()
    count = sum(map(len, read_blocks(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300 * 16000 and peak < 2e6


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.array([0.0, np.nan]), 16000, "NaN"),
        (np.array([0.0, -np.inf]), 44100, "infinite"),
        (np.array([12000.0, -9000.0]), 16000, "32768"),
        (np.zeros(9, np.int32), 16000, "int32"),
        (np.zeros((2, 900)), 16000, "transpose"),
        (np.zeros(9), 0, "sample rate"),
        (np.zeros(9), "16000", "sample rate"),
        (np.zeros(9), float("nan"), "sample rate"),
        (b"RIFF", 16000, "BytesIO"),
        (io.StringIO("RIFF"), 16000, "binary mode"),
        (io.BytesIO(b""), 16000, "Cannot decode"),
        (io.BytesIO(b"Turn on the lights."), 16000, "Cannot decode"),
        (io.BytesIO(encoded(np.full(9, np.nan), "wav", "pcm_f32le")), 16000, "NaN"),
        ("no-such.wav", 16000, "Cannot open no-such.wav"),
        (".", 16000, "Cannot open"),
    ],
)
def test_bad_input_names_its_cause(audio, rate, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        read_samples(audio, rate)


def test_a_file_cannot_name_another_file_or_a_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp3").write_bytes(encoded(tone(48000), "mp3", "mp3"))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/clip.mp3"
        lists = {
            "list.ffconcat": "ffconcat version 1.0\nfile private.mp3\n",
            "local.m3u8": playlist.format("private.mp3"),
            "remote.m3u8": playlist.format(url),
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
        with av.open("list.ffconcat") as unguarded:  # so the list is one that FFmpeg would follow
            assert next(unguarded.decode(audio=0)).samples
        for path in (*lists, url, "concat:private.mp3"):
            with pytest.raises(EdgeSpecError):
                read_samples(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
