"""A listener's results for an event loop. All that can block runs on a thread of its own."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import aclosing
from typing import Any, TypeVar

from edge_spec.errors import EdgeSpecError

Block = TypeVar("Block")
Result = TypeVar("Result")
_END: Any = object()


async def results_of(
    blocks: Iterable[Block] | AsyncIterable[Block],
    feed: Callable[[Block], Iterator[Result]],
    flush: Callable[[], Iterator[Result]],
) -> AsyncGenerator[Result, None]:
    """`feed` and `flush` are generators, which stand still while the caller has a result."""
    if not isinstance(blocks, Iterable | AsyncIterable):
        raise EdgeSpecError(
            f"Give an iterable of blocks, such as Microphone(), not {blocks!r:.60}."
        )
    # Not the loop's own pool, which the program's commands could fill.
    thread = ThreadPoolExecutor(1, "listener")
    try:
        async with aclosing(_read(blocks, thread)) as source:
            async for block in source:
                results = feed(block)
                while (result := await _next(results, thread)) is not _END:
                    yield result
        results = flush()
        while (result := await _next(results, thread)) is not _END:
            yield result
    finally:
        thread.shutdown(wait=False)


async def _read(
    blocks: Iterable[Block] | AsyncIterable[Block], thread: Executor
) -> AsyncGenerator[Block, None]:
    if isinstance(blocks, AsyncIterable):
        async for block in blocks:
            yield block
        return
    loop = asyncio.get_running_loop()
    source = await loop.run_in_executor(thread, iter, blocks)
    try:
        while (block := await loop.run_in_executor(thread, next, source, _END)) is not _END:
            yield block
    finally:
        # This frees a microphone. It queues behind a read, which nothing can interrupt.
        if source is not blocks and hasattr(source, "close"):
            thread.submit(source.close)


async def _next(results: Iterator[Result], thread: Executor) -> Result:
    """Cancelled, it still sees its step out, so that the listener is free to be used again."""
    step = asyncio.get_running_loop().run_in_executor(thread, next, results, _END)
    try:
        return await asyncio.shield(step)
    except asyncio.CancelledError:
        await asyncio.wait([step])
        raise
