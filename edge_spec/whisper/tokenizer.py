"""Whisper's tokenizer and its special tokens."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import tokenizers

from edge_spec.checkpoints import hub
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder
from edge_spec.text.languages import family

_ENGLISH_ONLY_END = 50256


class Tokenizer:
    """Text to ids and back. Ids below `end` are text; `end` and above are special."""

    def __init__(self, path: Path) -> None:
        try:
            self.backend = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # tokenizers raises nothing narrower
            raise EdgeSpecError(f"Cannot read {path}: {error}. Download it again.") from error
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
    """The tokenizer of a model's name, id or folder, without fetching its weights."""
    folder = hub.local_folder(model)
    if folder is None:
        repository = hub.repository_of(model)
        folder = cache_folder() / "models" / hub.cache_name(repository)
        if not folder.exists():
            if path := hub.fetch(repository, "tokenizer.json"):
                return Tokenizer(path)
            return _standard_tokenizer(repository.endswith(".en") or ".en-" in repository)
    if (folder / "tokenizer.json").exists():
        return Tokenizer(folder / "tokenizer.json")
    return _standard_tokenizer(_is_english_only(folder))


def _is_english_only(folder: Path) -> bool:
    from edge_spec.checkpoints.model_file import MULTILINGUAL_SIZE, ModelFile

    return ModelFile(folder).vocabulary_size < MULTILINGUAL_SIZE


def _standard_tokenizer(english_only: bool) -> Tokenizer:
    """faster-whisper accepts models that come without a tokenizer, and gives them tiny's."""
    return load_tokenizer("tiny.en" if english_only else "tiny")
