"""`listen_async` and `run_async`. Where they would block the loop, a wait here runs out."""

import asyncio
import threading
from typing import Annotated

import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from live_support import audio

from edge_spec import Commands, EdgeSpecError, Listener


def needs_the_loop(loop):
    answered = threading.Event()
    loop.call_soon_threadsafe(answered.set)
    assert answered.wait(10)


class Watched:
    """A recognizer that goes on only while the loop does."""

    def __init__(self, loop, on_call=lambda: None):
        self.real, self.loop, self.on_call = recognizer(grammar=EXAMPLE_GRAMMAR), loop, on_call
        self.is_busy = False

    def transcribe(self, *arguments, **options):
        self.is_busy = True
        self.on_call()
        needs_the_loop(self.loop)
        result = self.real.transcribe(*arguments, **options)
        self.is_busy = False
        return result

    def __getattr__(self, name):
        return getattr(self.real, name)


def gist(heard):
    return heard.start, heard.end, heard.transcript.intent


@pytest.mark.parametrize("is_async", [False, True])
def test_the_results_are_those_of_listen_and_the_loop_runs_meanwhile(is_async):
    samples = audio("kitchen", 1.5, "timer")  # the second ends only with the stream
    blocks = [samples[at : at + 8000] for at in range(0, len(samples), 8000)]

    def blocking(loop):
        for block in blocks:
            needs_the_loop(loop)
            yield block

    async def awaited():
        for block in blocks:
            yield block

    async def main():
        loop = asyncio.get_running_loop()
        results = Listener(Watched(loop), partials=False).listen_async(
            awaited() if is_async else blocking(loop)
        )
        return [gist(heard) async for heard in results]

    plain = Listener(recognizer(grammar=EXAMPLE_GRAMMAR), partials=False).listen(blocks)
    assert (heard := asyncio.run(main())) == list(map(gist, plain)) and len(heard) == 2


def test_a_question_can_be_set_between_two_results_of_one_block():
    async def main():
        listener = Listener(recognizer(grammar=EXAMPLE_GRAMMAR, caution=1), partials=False)
        async for heard in listener.listen_async([audio("timer", 1.5, "yes", 1.5)]):
            if heard.transcript.verdict == "confirm":
                listener.answering = heard.transcript
        return heard.transcript.intent

    assert asyncio.run(main()).name == "StartTimer"


def test_cancelling_frees_the_listener_and_the_device():
    released = threading.Event()

    class Device:
        def __iter__(self):
            try:
                while True:
                    yield audio("kitchen", 1.5)
            finally:
                released.set()

    async def main():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        watched = Watched(loop, lambda: loop.call_soon_threadsafe(task.cancel))
        with pytest.raises(asyncio.CancelledError):
            async for _ in Listener(watched, partials=False).listen_async(Device()):
                pass
        assert not watched.is_busy and released.wait(10)

    asyncio.run(main())


@pytest.mark.parametrize(("blocks", "cause"), [(5, "iterable"), ([audio(1).astype(int)], "int16")])
def test_bad_blocks_raise_in_the_caller(blocks, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        asyncio.run(anext(Listener(recognizer()).listen_async(blocks)))


def test_run_async_awaits_a_coroutine_and_moves_a_plain_function_off_the_loop():
    commands, loops = Commands(), []

    @commands.on("set a timer for {minutes} minutes")
    async def timer(minutes: Annotated[int, range(60)]):
        return minutes, asyncio.get_running_loop()

    @commands.on("turn on the kitchen lights")
    def light():
        needs_the_loop(loops[0])
        return "on"

    async def main():
        loops.append(asyncio.get_running_loop())
        return [await commands.run_async(result) for result in results]

    clips = map(audio, ("timer", "kitchen", "alarm"))
    results = [recognizer().transcribe(clip, grammar=commands.grammar) for clip in clips]
    assert asyncio.run(main()) == [(10, loops[0]), "on", None]
