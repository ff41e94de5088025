"""Folding: the padding of the 30 s window as a few stored, weighted keys.

Whisper was trained on 30 s windows, and repeats itself when the window is cut short. But what the
padding's rows hold depends on their position and hardly on the speech. So their keys and values
are recorded once for each model (see padding.py), at one position in each stretch of the window.
Only the audio's own rows are encoded. They attend to the stored keys too, and a stored key's score
is raised by ln(the rows of padding that it stands for).

A large model also makes a few rows of the padding into sinks, which grow to many times the usual
length and draw much of the attention. Each sink gets a key of its own. Without those, the text
breaks off after a few words.
"""

import numpy as np

from edge_spec.kernels.layout import MASKED, PADDING_KEYS

WINDOW_ROWS, ROWS_PER_SECOND = 1500, 50
MARGIN = 10  # rows after the audio that are still encoded: they show that the speech has ended
FIRST_STORED = 48  # a shorter clip is encoded up to here
TAIL = 16  # the window's last rows draw much of the attention, so each has a key of its own


def stretches(sinks: int = 0) -> np.ndarray:
    """[2, PADDING_KEYS]: the first row that each stored key stands for, and the row after its last.

    The sinks come last. They count as the window's last row, since any padding would have them.
    """
    tail = WINDOW_ROWS - TAIL
    even = np.linspace(FIRST_STORED, tail, PADDING_KEYS - TAIL - sinks, endpoint=False).round()
    edges = np.concatenate([even, np.arange(tail, WINDOW_ROWS + 1)]).astype(np.int32)
    return np.pad([edges[:-1], edges[1:]], ((0, 0), (0, sinks)), mode="edge")


def rows_to_encode(audio_rows: int) -> int:
    rows = max(audio_rows + MARGIN, FIRST_STORED)
    return rows if rows < WINDOW_ROWS - PADDING_KEYS else WINDOW_ROWS


def padding_bias(stretches: np.ndarray, encoded_rows: int) -> np.ndarray:
    """What to add to each stored key's score, when the window's first rows are encoded."""
    stands_for = stretches[1] - np.maximum(stretches[0], encoded_rows)
    return np.where(stands_for > 0, np.log(np.maximum(stands_for, 1)), MASKED)
