"""What a recognizer returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from edge_spec.text.words import UNSPACED_LANGUAGES

ACCEPT, CONFIRM, REJECT = "accept", "confirm", "reject"
PARAPHRASE = "paraphrase"  # a verdict's reason


@dataclass(frozen=True)
class Word:
    start: float
    end: float
    word: str  # with the space before it, if there is one, and its punctuation
    probability: float


@dataclass(frozen=True)
class Segment:
    """A stretch of at most 30 seconds, or with `timestamps` a sentence, and what was said in it."""

    start: float
    end: float
    text: str
    tokens: list[int] = field(default_factory=list)
    confidence: float = 0.0
    words: list[Word] | None = None  # with `word_timestamps`
    log_probs: list[float] = field(default_factory=list)  # one for each token
    no_speech_prob: float = 0.0  # 0 where the decoder did not run
    temperature: float = 0.0

    def shifted(self, seconds: float) -> "Segment":
        def later(part: Any) -> Any:
            return replace(part, start=part.start + seconds, end=part.end + seconds)

        return replace(later(self), words=self.words and [later(word) for word in self.words])


@dataclass
class Stats:
    """Where the time went. For long audio, the sum over its segments."""

    total_ms: float = 0.0  # from samples in memory to text
    encode_ms: float = 0.0  # the mel spectrogram, the encoder and the cross-attention projection
    projection_ms: float = 0.0  # the projection's part of that; `reference` has it in decode_ms
    decode_ms: float = 0.0  # the token loop, with the prompt and all drafting
    first_token_ms: float = 0.0  # from samples in memory to the first token
    encodes: int = 0  # times that the encoder began on audio
    passes: int = 0  # decoder forward passes, the prompt's included
    drafted: int = 0  # draft tokens verified: every node of a tree
    accepted: int = 0  # draft tokens kept
    runs: list[int] = field(default_factory=list)  # draft tokens kept, for each pass of the text
    full_window_retries: int = 0  # folded decodes that the guard redid on the full window
    ended_by: str = "no_speech"  # the step that settled the text
    second_opinions: int = 0  # commands that the second model rescored
    early_exits: int = 0  # commands that were accepted before the encoder's last layers


@dataclass(frozen=True)
class Intent:
    """The template that a text matched, and the values of its slots."""

    name: str
    slots: dict[str, Any]


@dataclass(frozen=True)
class Alternative:
    """One meaning that the audio may have, by a grammar."""

    text: str  # as the templates spell it
    intent: Intent
    probability: float  # what all of them leave of 1 is the chance that it was no command
    gap: float = 0.0  # nats by which the model prefers its own words


@dataclass(frozen=True)
class Wording:
    """A way to say a command that no template lists, as a row of a table of examples."""

    intent: str
    sentence: str  # with its slots marked
    slots: dict[str, Any]  # those that the template fixes, and that no word gives
    language: str


@dataclass(frozen=True)
class Transcript:
    text: str
    tokens: list[int]  # without the prompt or end-of-text
    language: str | None  # None if it was not given and there was no speech to detect it from
    confidence: float  # 0 to 1, from the model's own, unguided probabilities
    segments: list[Segment]
    stats: Stats
    reason: str | None = None  # why the text is empty: "empty_audio" or "no_speech"
    in_domain: bool | None = None  # only guided mode judges this
    guided: bool = False  # whether guidance changed the words
    intent: Intent | None = None  # only if the verdict is "accept"
    verdict: str | None = None  # with a grammar: "accept", "confirm" or "reject"
    verdict_reason: str | None = None  # docs/grammar.md lists them
    free_text: str = ""  # what Whisper writes with no grammar
    alternatives: list[Alternative] = field(default_factory=list)  # best first
    can_go_on: bool | None = None  # whether the words so far may begin a longer sentence
    language_probability: float | None = None  # if the language was detected
    language_probabilities: dict[str, float] = field(default_factory=dict, repr=False)  # likewise
    missing: list[str] = field(default_factory=list)  # slots that lack a valid value
    parts: list["Transcript"] = field(default_factory=list)  # of several commands in one breath
    explanation: str | None = None  # why the verdict is not "accept"
    is_reply: bool = False  # whether its words answer the open question, and are no new command
    chance_of_more: float | None = None  # by its sound, where a longer sentence could follow
    dictating: bool = False  # whether it ends inside a dictation, which may yet go on
    wording: Wording | None = None  # of a paraphrase, and of the "yes" that confirms it


def is_open_paraphrase(result: Transcript) -> bool:
    """Whether a result is a paraphrase that waits for a "yes" or a value."""
    return result.verdict != ACCEPT and bool(result.wording or result.verdict_reason == PARAPHRASE)


def as_json(result: Any) -> dict[str, Any]:
    """A result's fields, without the hundred languages that it is not in."""
    return asdict(
        result, dict_factory=lambda pairs: {k: v for k, v in pairs if k != "language_probabilities"}
    )


def added(several: Sequence[Stats], others: Stats) -> Stats:
    """Their times and counts together, with the other fields of `others`."""
    names = "total_ms encode_ms projection_ms decode_ms passes drafted accepted".split()
    names += ["encodes", "full_window_retries", "second_opinions", "early_exits"]
    sums: Any = {name: sum(getattr(each, name) for each in several) for name in names}
    return replace(others, **sums)


def joined(parts: Sequence[Transcript], language: str | None) -> Transcript:
    """One result for a recording, from the results of its consecutive stretches."""
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return Transcript("", [], language, 0.0, [], Stats(), "empty_audio")
    spoken = [part for part in parts if part.text]
    stats = added(
        [part.stats for part in parts], Stats(runs=[r for p in parts for r in p.stats.runs])
    )
    if not spoken:
        return replace(parts[-1], stats=stats, reason="no_speech")
    silent = parts[: parts.index(spoken[0])]
    stats.first_token_ms = (
        sum(part.stats.total_ms for part in silent) + spoken[0].stats.first_token_ms
    )
    stats.ended_by = spoken[-1].stats.ended_by
    if len(spoken) == 1:
        return replace(spoken[0], stats=stats)
    tokens = [token for part in spoken for token in part.tokens]
    language = spoken[0].language
    text = ("" if language in UNSPACED_LANGUAGES else " ").join(p.free_text for p in spoken)
    return Transcript(
        text,
        tokens,
        language,
        sum(part.confidence * len(part.tokens) for part in spoken) / len(tokens),
        [segment for part in spoken for segment in part.segments],
        stats,
        in_domain=spoken[0].in_domain and all(part.in_domain for part in spoken),
        guided=any(part.guided for part in spoken),
        verdict=spoken[0].verdict and REJECT,
        verdict_reason=spoken[0].verdict and "too_long",
        free_text=text,
        language_probability=next(filter(None, (p.language_probability for p in spoken)), None),
        language_probabilities=spoken[0].language_probabilities,
    )
