"""A tokenizer that fits a model, also if the model comes without tokenizer.json."""

import json
from collections.abc import Mapping
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from edge_spec.checkpoints.model_file import MULTILINGUAL_SIZE
from edge_spec.errors import EdgeSpecError
from edge_spec.text.languages import NAMES

PIECES = ("vocab.json", "merges.txt")  # as Transformers' slow tokenizer saves itself
_END, _LAST = "<|endoftext|>", "<|notimestamps|>"
_TASKS = "translate transcribe startoflm startofprev nospeech notimestamps".split()
_TIMES = 1501  # tokens, which follow the special ones
_SIZES = range(MULTILINGUAL_SIZE - 1, MULTILINGUAL_SIZE + 2)  # English, the usual, and large-v3


def read_tokenizer(file: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(file))
    except Exception as error:  # tokenizers raises nothing narrower
        raise EdgeSpecError(f"Cannot read {file}: {error}. Download it again.") from error


def tokenizer_of(files: Mapping[str, Path], size: int, label: str) -> Tokenizer:
    """From a checkpoint's files by name. `size` is the number of tokens that the model has."""
    if "tokenizer.json" in files:
        return checked(read_tokenizer(files["tokenizer.json"]), size, label)
    try:
        pieces, merges = models.BPE.read_file(*(str(files[name]) for name in PIECES))
    except Exception as error:
        raise EdgeSpecError(
            f"{label} has no tokenizer. It needs tokenizer.json, or vocab.json and merges.txt."
        ) from error
    return _built(pieces, merges, size, label)


def resized(tokenizer: Tokenizer, size: int, label: str) -> Tokenizer:
    """The same text tokens, with the special ones of a model of `size`."""
    if _size_for(tokenizer) == size:
        return tokenizer
    model = json.loads(tokenizer.to_str())["model"]
    return _built(model["vocab"], list(map(tuple, model["merges"])), size, label)


def checked(tokenizer: Tokenizer, size: int, label: str) -> Tokenizer:
    """Another model's special tokens are off by one, which would garble the text without an error.
    A fine-tuned model may have tokens of its own after the usual ones."""
    usual = _size_for(tokenizer)
    if size not in (usual, tokenizer.get_vocab_size()) and (size < usual or size in _SIZES):
        raise EdgeSpecError(
            f"The tokenizer.json of {label} is for a model of {usual} tokens, and this one has "
            f"{size}. Replace it with that of the model's own family."
        )
    return tokenizer


def _size_for(tokenizer: Tokenizer) -> int:
    return (tokenizer.token_to_id(_LAST) or 0) + 1 + _TIMES


def _built(
    pieces: dict[str, int], merges: list[tuple[str, str]], size: int, label: str
) -> Tokenizer:
    end = pieces.get(_END, len(pieces))
    languages = size - _TIMES - len(_TASKS) - 2 - end
    if languages not in (len(NAMES) - 1, len(NAMES)):
        raise EdgeSpecError(f"{label} has tokens that Whisper has not. Add its tokenizer.json.")
    tokenizer = Tokenizer(models.BPE({p: n for p, n in pieces.items() if n < end}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    names = ["endoftext", "startoftranscript", *list(NAMES)[:languages], *_TASKS]
    tokenizer.add_special_tokens([f"<|{name}|>" for name in names])
    return tokenizer
