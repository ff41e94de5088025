"""What a model's config.json says of decoding, or faster-whisper's defaults for it."""

import json
from collections.abc import Sequence
from pathlib import Path

from edge_spec.errors import EdgeSpecError
from edge_spec.whisper.tokenizer import Tokenizer

# Whisper uses these for speaker tags and for sounds, such as "[music]".
_ANNOTATING = [*'"#()*+/:;<=>@[\\]^_`{|}~「」『』', *"-( -[ (' (\" {{ }} [[ ]]".split()]
_ANNOTATING += [mark * count for mark in "<>-()♪" for count in (2, 3)]
_NOTES = "♩♪♫♬♭♮♯"  # their first token is a pair of bytes that begins no letter
DEFAULT_SUPPRESSION = -1  # in a list of tokens


class ModelSettings:
    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        file = folder / "config.json"
        try:
            config = json.loads(file.read_bytes())
        except (OSError, ValueError) as error:
            raise EdgeSpecError(f"Cannot read {file}: {error}. Get the model again.") from error
        self.suppressed = sorted({*(config.get("suppress_ids") or ()), *_non_speech(tokenizer)})
        first = config.get("suppress_ids_begin") or [*tokenizer.encode(" "), tokenizer.end]
        self.not_first = [token for token in first if token <= tokenizer.end]
        self._heads = config.get("alignment_heads") or ()

    def suppression(self, tokens: Sequence[int]) -> list[int]:
        own = [token for token in tokens if token >= 0]
        return own + self.suppressed * (DEFAULT_SUPPRESSION in tokens)

    def alignment_heads(self, layers: int, heads: int) -> list[tuple[int, int]]:
        """A distilled model may still list its teacher's."""
        if self._heads and all(layer < layers and head < heads for layer, head in self._heads):
            return [(layer, head) for layer, head in self._heads]
        return [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]


def _non_speech(tokenizer: Tokenizer) -> set[int]:
    def spellings(marks: Sequence[str]) -> list[list[int]]:
        return [tokenizer.encode(space + mark) for mark in marks for space in ("", " ")]

    whole = [tokens for tokens in spellings(_ANNOTATING) if len(tokens) == 1]
    openers = [tokenizer.encode(" -"), tokenizer.encode(" '")]
    return {tokens[0] for tokens in (*whole, *spellings(_NOTES), *openers)}
