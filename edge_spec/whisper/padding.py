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


def padding_arrays(encoder_weights: Weights, decoder_weights: Weights, team: Team) -> Arrays:
    """Each layer's keys and values at the stored positions, in the layout of `store_keys`."""
    width, positions = encoder_weights.width, folding.STORED_POSITIONS
    encoder = Encoder(encoder_weights, None, team)
    both = np.zeros((encoder_weights.layers, PADDING_KEYS, 2 * width), np.float32)
    output = np.zeros((PADDING_KEYS, width), np.float32)
    donors = np.zeros((PADDING_KEYS, 1), np.float32)
    for name, length in _DONORS.items():
        with (files("edge_spec") / "example" / name).open("rb") as file:
            samples = read_samples(file)[:length]
        is_padding = (positions >= len(samples) // SAMPLES_PER_ROW + folding.MARGIN)[:, None]
        with team.awake():
            for layer, keys_and_values in enumerate(encoder.trace(samples)):
                both[layer] += is_padding * keys_and_values[positions]
        output += is_padding * encoder.output[positions]
        donors += is_padding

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
