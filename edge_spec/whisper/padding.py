"""Records what the padding looks like inside a model, for folding. Runs once for each model."""

from importlib.resources import files

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.checkpoints.weights import Arrays, Weights
from edge_spec.kernels.layout import PADDING_KEYS, aligned, key_memory
from edge_spec.kernels.program import Int8Rows, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper import folding
from edge_spec.whisper.encoder import Encoder
from edge_spec.whisper.mel import SAMPLES_PER_ROW

# Bundled synthetic clips, and how many samples of each. Any speech serves. The short one covers the
# early positions, and the average leaves out most of what is particular to one clip.
_DONORS = {"timer.flac": 12_000, "kitchen.flac": None, "door.flac": None}
_SINK = 10.0  # times the median row's length
_FEW_SINKS = 32  # of more, the evenly spaced keys catch their share


def donor(name: str) -> np.ndarray:
    with (files("edge_spec") / "example" / name).open("rb") as file:
        return read_samples(file)[: _DONORS[name]]


def _is_padding(samples: np.ndarray) -> np.ndarray:
    return np.arange(folding.WINDOW_ROWS) >= len(samples) // SAMPLES_PER_ROW + folding.MARGIN


def _is_sink(encoder: Encoder) -> np.ndarray:
    """For each row of the window that was just encoded. Those of the tail have a key anyway."""
    lengths = np.linalg.norm(encoder.residual[: folding.WINDOW_ROWS], axis=1)
    is_long = lengths > _SINK * np.median(lengths)
    is_long[-folding.TAIL :] = False
    return is_long


def _rare_sinks(encoder: Encoder, samples: np.ndarray) -> np.ndarray:
    encoder.encode(samples, fold=False, merge=False)
    sinks = np.flatnonzero(_is_sink(encoder) & _is_padding(samples))
    return sinks if len(sinks) <= _FEW_SINKS else sinks[:0]


def _stored_rows(sinks: np.ndarray) -> np.ndarray:
    """The row behind each stored key: the middle of each stretch, and then the sinks.

    A sink in the middle would count again for every row of its stretch, so there the row that is
    furthest from any is taken.
    """
    stretches = folding.stretches(len(sinks))[:, : PADDING_KEYS - len(sinks)]
    middles = stretches.sum(axis=0) // 2
    for index in np.flatnonzero(np.isin(middles, sinks)):
        rows = np.arange(*stretches[:, index])
        middles[index] = rows[np.abs(rows[:, None] - sinks).min(axis=1).argmax()]
    return np.concatenate([middles, sinks])


def padding_arrays(encoder_weights: Weights, decoder_weights: Weights, team: Team) -> Arrays:
    """Each layer's keys and values at the stored positions, in the layout of `store_keys`."""
    width, encoder = encoder_weights.width, Encoder(encoder_weights, None, team)
    clips = [donor(name) for name in _DONORS]
    with team.awake():
        sinks = _rare_sinks(encoder, clips[0])
    yield "stretches", folding.stretches(len(sinks))
    wants_sink = np.arange(PADDING_KEYS) >= PADDING_KEYS - len(sinks)
    positions = _stored_rows(sinks)

    both = np.zeros((encoder_weights.layers, PADDING_KEYS, 2 * width), np.float32)
    output = np.zeros((PADDING_KEYS, width), np.float32)
    donors = np.zeros((PADDING_KEYS, 1), np.float32)
    for samples in clips:
        with team.awake():
            layers = np.array([each[positions] for each in encoder.trace(samples)])
        shares = _is_padding(samples)[positions, None].astype(np.float32)
        if len(sinks):  # they move with the speech. The wrong kind of row is a last resort
            shares[_is_sink(encoder)[positions] != wants_sink] *= 1e-6
        both += shares * layers
        output += shares * encoder.output[positions]
        donors += shares

    span, source = new_span(0, PADDING_KEYS), aligned((PADDING_KEYS, 2 * width))

    def stored(program: Program) -> np.ndarray:
        memory = key_memory(width, PADDING_KEYS)
        program.store_keys(span, source, memory)
        program.run()
        return memory

    for layer, total in enumerate(both):
        source[:] = total / donors
        yield f"{layer}.self", stored(Program(team))
    for layer in range(decoder_weights.layers):
        program, int8 = Program(team), Int8Rows(PADDING_KEYS, width)
        matrix = decoder_weights.int8(f"{layer}.cross.keys")
        program.linear(span, output / donors, int8, matrix, source)
        yield f"{layer}.cross", stored(program)
