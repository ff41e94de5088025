"""`edge-spec listen`, through sounddevice on an ALSA file device, and from a pipe."""

import json
import os
import signal
import subprocess
import sys
from ctypes.util import find_library

import pytest
from live_support import (
    EDGE_SPEC,
    EXAMPLES,
    KITCHEN,
    SENTENCES,
    TIMER,
    TINY,
    audio,
    pcm,
    running,
    wav,
)

LISTEN = [*EDGE_SPEC, "listen", *TINY]
COMMANDS = (0.5, "kitchen", 1, "timer", 2)


@pytest.fixture
def device(tmp_path):
    """Makes the environment in which the default input device plays the given bytes."""
    if sys.platform != "linux":
        pytest.skip("the virtual microphone is an ALSA device, so it needs Linux")
    if not find_library("portaudio") and os.environ.get("CI") != "true":
        pytest.skip("the virtual microphone needs PortAudio: apt install libportaudio2")

    def playing(sound):
        (tmp_path / "sound").write_bytes(sound)
        (tmp_path / "alsa.conf").write_text(f"""
            pcm.default {{
                type file; slave.pcm.type null; file "/dev/null"; infile "{tmp_path}/sound"
            }}""")
        return os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}

    return playing


def patched(code):
    """`edge-spec`, after `code` has given the virtual device a fault that ALSA cannot."""
    main = "import sys\nfrom edge_spec.cli.main import main\nsys.exit(main())"
    return [sys.executable, "-c", f"{code}\n{main}"]


def finished(command, **options):
    return subprocess.run(command, capture_output=True, timeout=120, **options)


def test_commands_and_intents_from_a_device_until_ctrl_c(device):
    env = device(pcm(audio(*COMMANDS)))
    with running([*LISTEN, "--json", "--grammar", SENTENCES], env=env) as process:
        first, second = (json.loads(process.stdout.readline()) for _ in range(2))
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
        assert "Traceback" not in process.stderr.read()
    assert "kitchen" in first["free_text"] and "timer" in second["free_text"] and second["final"]
    assert first["intent"] == {"name": "SwitchLights", "slots": {"state": "on", "room": "kitchen"}}


def test_a_48_khz_stereo_device_that_overflows_and_is_then_unplugged(device):
    command = patched("""
import sounddevice as sd, itertools, types
check, stream = sd.check_input_settings, sd.InputStream
def only_48k(device, channels, dtype, samplerate):
    if (samplerate, channels) != (48000, 2):
        raise sd.PortAudioError("Invalid sample rate")
    check(device, channels, dtype, samplerate=samplerate)
def failing(callback, **options):
    count = itertools.count()
    def receive(block, frames, time, status):
        if (number := next(count)) > 300:
            raise sd.CallbackAbort
        callback(block, frames, time, types.SimpleNamespace(input_overflow=number == 3))
    return stream(callback=receive, **options)
sd.check_input_settings, sd.InputStream = only_48k, failing
""")
    env = device(pcm(audio(*COMMANDS), 48000, channels=2))
    result = finished([*command, "listen", *TINY, "--device", "default"], env=env, text=True)
    assert result.stdout.splitlines() == [KITCHEN, TIMER]
    assert "overflow" in result.stderr and "plugged in" in result.stderr
    assert result.returncode == 1 and "Traceback" not in result.stderr


def test_devices_are_listed_and_a_missing_one_gets_the_remedy(device):
    env = device(b"")
    listed = finished([*LISTEN, "--list-devices", "--json"], env=env)
    assert "default" in [json.loads(line)["name"] for line in listed.stdout.splitlines()]
    missing = finished([*LISTEN, "--device", "no such thing"], env=env, text=True)
    assert missing.returncode == 1 and "--list-devices" in missing.stderr


def test_the_command_loop_recipe(device):
    env = device(pcm(audio(*COMMANDS)))
    with running([sys.executable, EXAMPLES / "command_loop.py", "tiny"], env=env) as process:
        assert process.stdout.readline() == "The kitchen lights go on.\n"
        assert process.stdout.readline() == "The timer rings in 600 s.\n"


def test_without_portaudio_a_pipe_works_and_a_device_gets_the_remedy():
    command = [*patched("import sys; sys.modules['sounddevice'] = None"), "listen", *TINY]
    result = finished(command, text=True)
    assert result.returncode == 1 and "libportaudio2" in result.stderr
    sound = pcm(audio("kitchen", 1, "timer"), 8000)
    result = finished([*command, "--stdin", "--sample-rate", "8000"], input=sound)
    assert (result.returncode, result.stdout.decode().splitlines()) == (0, [KITCHEN, TIMER])
    result = finished([*command, "--stdin", "--sample-rate", "8000"], input=wav(audio(1)))
    assert result.returncode == 1 and b"16000 Hz" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_level_the_partial_text_and_the_latency():
    screen, terminal = os.openpty()
    options = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal, "text": False}
    shown, sound = b"", pcm(audio("kitchen", 1))
    with running([*LISTEN, "--stdin"], **options) as process:
        for count, start in enumerate(range(0, len(sound), 4096), 1):
            os.write(process.stdin.fileno(), sound[start : start + 4096])
            while shown.count(b"\x1b[K[") < count:  # each block redraws the meter
                shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"[###" in shown and b"] Turn" in shown
    assert f"{KITCHEN}  (".encode() in shown and b" ms)\r\n" in shown


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_background_job_releases_the_microphone_on_either_signal(device, stop):
    command = patched("import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)")
    with running([*command, "listen", *TINY], env=device(pcm(audio(*COMMANDS)))) as process:
        assert process.stdout.readline() == f"{KITCHEN}\n"
        process.send_signal(stop)
        assert process.wait(20) == 0
