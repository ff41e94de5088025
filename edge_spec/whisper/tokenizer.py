"""Whisper's tokenizer and its special tokens."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property

import tokenizers

from edge_spec.checkpoints import hub
from edge_spec.checkpoints.model_file import MULTILINGUAL_SIZE, ModelFile
from edge_spec.checkpoints.models import entry_name, model_folder
from edge_spec.checkpoints.vocabulary import checked, read_tokenizer, resized
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder
from edge_spec.text.languages import family

_ENGLISH_ONLY_END = 50256


class Tokenizer:
    """Text to ids and back. Ids below `end` are text; `end` and above are special."""

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self.backend = backend
        self.backend.encode_special_tokens = True  # "<|endoftext|>" in a user's text stays text
        self.end = self.special("endoftext")
        self.start = self.special("startoftranscript")
        self.first_time = self.special("notimestamps") + 1  # of 0.00 s; each next is 20 ms later
        self.no_speech = self.first_time - 2  # its name differs from model to model
        self.multilingual = self.end != _ENGLISH_ONLY_END

    def special(self, name: str) -> int:
        token = self.backend.token_to_id(f"<|{name}|>")
        if token is None:
            raise EdgeSpecError(f"The tokenizer lacks <|{name}|>. Use a Whisper model.")
        return token

    def encode(self, text: str) -> list[int]:
        return self.backend.encode(text, add_special_tokens=False).ids

    def phrase(self, text: str | None) -> list[int]:
        """A user's text as it would stand in a transcript."""
        return self.encode(f" {text.strip()}") if text and text.strip() else []

    def decode(self, tokens: Sequence[int]) -> str:
        return self.backend.decode([token for token in tokens if token < self.end])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for models whose ids mean the same text, such as all the multilingual sizes."""
        pieces = "\n".join(self.backend.id_to_token(token) or "" for token in range(self.end))
        return hashlib.sha256(pieces.encode()).hexdigest()[:16]

    @cached_property
    def languages(self) -> dict[str, int]:
        """Language codes and their tokens."""
        named = {
            match[1]: token
            for token in range(self.start + 1, self.special("translate"))
            if (match := re.fullmatch(r"<\|(\w+)\|>", self.backend.id_to_token(token) or ""))
        }
        return named if self.multilingual else {"en": named.get("en", self.start)}

    def language_code(self, language: str) -> str:
        """Whisper's code for a language tag such as "en", "EN" or "en-US"."""
        code = family(language)
        if code in self.languages:
            return code
        if not self.multilingual:
            raise EdgeSpecError(
                f"This model knows only English, not '{language}'. Use a model without '.en'."
            )
        raise EdgeSpecError(
            f"Unknown language '{language}'. Use one of: {', '.join(sorted(self.languages))}."
        )

    def opening(
        self,
        language: str,
        task: str = "transcribe",
        prompt: Sequence[int] = (),
        timestamps: bool = False,
    ) -> list[int]:
        """The tokens that the decoder reads before the first word."""
        context = [self.special("startofprev"), *prompt] if prompt else []
        request = [self.languages[language], self.special(task)] if self.multilingual else []
        return [*context, self.start, *request, *[self.first_time - 1] * (not timestamps)]


def load_tokenizer(model: str) -> Tokenizer:
    """The tokenizer of a model's name, id or folder. Weights are fetched only if it has none."""
    folder = hub.local_folder(model)
    if folder is None:
        repository = hub.repository_of(model)
        is_kept = (cache_folder() / "models" / entry_name(repository)).exists()
        if not is_kept and (path := hub.fetch(repository, "tokenizer.json")):
            return Tokenizer(read_tokenizer(path))
        folder = model_folder(model)
    file = folder / "tokenizer.json"
    if not (folder / "model.bin").exists():
        return Tokenizer(read_tokenizer(file if file.exists() else model_folder(model) / file.name))
    size = ModelFile(folder).vocabulary_size
    if file.exists():
        return Tokenizer(checked(read_tokenizer(file), size, model))
    # faster-whisper accepts such a folder too. All sizes have tiny's text tokens.
    standard = load_tokenizer("tiny.en" if size < MULTILINGUAL_SIZE else "tiny")
    return Tokenizer(resized(standard.backend, size, model))
