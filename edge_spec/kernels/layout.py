"""The memory layouts that the kernels and their callers agree on."""

import math

import numpy as np

LANES = 16  # floats in a vector; narrower CPUs split it, so sums keep their order on every path
GROUP = 64  # output columns in one task of a product
PANEL = 16  # output columns whose weights lie together
# Without VNNI, products are summed in 16 bits for a while. A stretch of inputs is RUN vectors, and
# each pair of neighbouring lanes has a sum of its own over those vectors.
RUN = 8
STRETCH = RUN * LANES
HEAD = 64  # width of an attention head, in every Whisper size
SCORE_SCALE = HEAD**-0.5
KEY_BLOCK = 64  # keys that are stored together, with one scale
PAIRS = 32  # of int16, for a head's width or a block's keys
BLOCK_SIZE = PAIRS * KEY_BLOCK + LANES  # in floats; the last line holds the scale
MOST_KEYS = 1536  # the window's 1,500 rows, in whole blocks
PADDING_KEYS = 128  # stored keys that stand for the padding; see whisper/folding.py
SKETCH_GROUPS = 16  # groups of the vocabulary in one task
TABLE = 16  # bytes that a nibble of the sketch chooses from
TABLE_RUN = 64  # inputs whose table entries are summed in one byte
ATTENTION_ROWS = 48  # queries in one task
SCORES = ATTENTION_ROWS * (PADDING_KEYS + MOST_KEYS)
# Floats of scratch space for each thread. `attend_audio` needs the most.
SCRATCH = SCORES + ATTENTION_ROWS * 2 * HEAD

MASKED = -1e30  # added to the score of a key or a token that must not count

# What a product does with its result.
STORE, ADD, GELU, SQUARE = range(4)

# A step of a program is a row of int64: these fields, then the kernel's own arguments.
KERNEL, SPAN, BLOCK_ROWS, ROW_UNIT, PARTS, PARTS_FIRST, ARGUMENTS = range(7)
STEP_SIZE = 24

# The search over a head's output: see ops/spelling.py.
LETTER_CLASSES, CLASSES = 32, 64  # of a frame, with padding: its letters, and any of its symbols
MOST_OFFERS, FIELDS = 256, 5  # hypotheses in a frame, and ints in each
UNKNOWN, DEAD = -1, -2  # in place of an edge's next state
FRAME, HELD, NODES, WANTED = range(4)  # its progress: the next frame, and three counts

# The board that a team's threads share, in int64. Each changing field has 128 bytes to itself.
THREADS, YIELD, SCRATCH_BASE, AWAKE = range(4)
DONE, CURSORS, CURSOR_STRIDE = 16, 32, 16
STEP = 1  # after each cursor, so that a thread gets its task and the step's address in one line


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned(shape: int | tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line. Pages that are never written take no memory."""
    import mmap

    size = int(np.prod(shape))
    # Not np.zeros: numpy asks for huge pages, and one written byte would then cost 2 MB.
    private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
    memory = mmap.mmap(-1, max(1, size * np.dtype(dtype).itemsize), **private)
    return np.frombuffer(memory, dtype, size).reshape(shape)


def key_memory(width: int, keys: int = MOST_KEYS) -> np.ndarray:
    """Room for one layer's keys and values: [heads, keys or values, blocks, BLOCK_SIZE]."""
    return aligned((width // HEAD, 2, keys // KEY_BLOCK, BLOCK_SIZE))


def stored_keys(memory: np.ndarray, head: int, count: int) -> np.ndarray:
    """A head's first keys, read back from `key_memory`: [64, count], times SCORE_SCALE."""
    blocks, size = memory[head, 0, : -(-count // KEY_BLOCK)], PAIRS * KEY_BLOCK
    # A pair holds channels i and i + 16 of 32.
    pairs = blocks[:, :size].view(np.int16).reshape(-1, 2, LANES, KEY_BLOCK, 2)
    keys = np.ascontiguousarray(pairs.transpose(1, 4, 2, 0, 3)) * blocks[:, size, None]
    return keys.reshape(HEAD, -1)[:, :count]


def _padded(weights: np.ndarray) -> np.ndarray:
    return np.pad(weights, ((0, -len(weights) % GROUP), (0, 0)))


def pack_int8(weights: np.ndarray) -> np.ndarray:
    """int8 [outputs, inputs] to uint8 [outputs / 16, inputs / 4, 16, 4], each plus 128.

    x86 multiplies unsigned bytes by signed ones, four neighbours to a 32-bit sum. The weights
    take the unsigned side; `quantize` explains what that gains. Each stretch is reordered run by
    run, so that a tile reads straight through memory.
    """
    runs = weights.reshape(len(weights), -1, RUN, LANES // 4, 4).swapaxes(2, 3)
    unsigned = _padded(runs.reshape(weights.shape).view(np.uint8) ^ 0x80)
    fours = np.ascontiguousarray(unsigned).view(np.uint32)
    panels = fours.reshape(-1, PANEL, fours.shape[1]).transpose(0, 2, 1)
    return np.ascontiguousarray(panels)[..., None].view(np.uint8)


def input_bound(weights: np.ndarray) -> np.ndarray:
    """[1]: the greatest length, as a vector, of inputs that cannot overflow a 16-bit sum.

    A sum of products is at most the product of the two vectors' lengths (Cauchy-Schwarz).
    """
    squares = np.square(weights.reshape(-1, RUN, LANES), dtype=np.int16)
    sums = sum(squares[:, step].astype(np.int32) for step in range(RUN))
    longest = math.sqrt(max(np.add(sums[:, ::2], sums[:, 1::2]).max(), 1))  # type: ignore[index]
    rounding = math.sqrt(2 * RUN) / 2  # the most that rounding can add to the inputs' length
    return np.array([32700 / longest - rounding], np.float32)


def pack_sketch(is_positive: np.ndarray) -> np.ndarray:
    """Signs, [outputs, inputs], to uint8 [outputs / 64, inputs / 8, 64]. Bit n is the nth input."""
    eights = _padded(np.packbits(is_positive, axis=1, bitorder="little"))
    return np.ascontiguousarray(eights.reshape(-1, GROUP, eights.shape[1]).transpose(0, 2, 1))


def pack_floats(weights: np.ndarray) -> np.ndarray:
    """[outputs, inputs] to float32 [outputs / 64, inputs, 64]."""
    groups = _padded(weights).reshape(-1, GROUP, weights.shape[1]).transpose(0, 2, 1)
    return np.ascontiguousarray(groups, np.float32)


def pack_columns(values: np.ndarray) -> np.ndarray:
    """One float32 for each output column, padded like the weights."""
    return np.pad(values.astype(np.float32), (0, -len(values) % GROUP))
