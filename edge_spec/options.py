"""Every setting once: its default, check and help, for Python and the flags alike.

Light, so that `--help` can list them.
"""

import argparse
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from numbers import Integral, Real
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.cpu import FEATURES

PathLike = str | os.PathLike[str]

MODES = ("exact", "guided", "fast")
ENGINES = ("auto", "native", "ctranslate2", "reference")
TASKS = ("transcribe", "translate")
WIDEST_WINDOW, WIDEST_BEAM = 32, 16
USUAL_PAUSE_MS = 700  # Home Assistant's own. A speaker pauses for up to 600 ms inside a sentence.
CAUTION, OTHER_INTENTS = 0.9, "*"
Caution = float | Mapping[str, float]


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise EdgeSpecError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def check_number(
    name: str, value: object, lowest: float, highest: float = math.inf, whole: bool = False
) -> None:
    """None passes: it stands for the default."""
    kind = Integral if whole else Real
    if value is None or (isinstance(value, kind) and lowest <= float(value) <= highest):
        return
    bounds = f"of {lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
    bounds = f" {bounds}" if lowest > -math.inf else ""
    raise EdgeSpecError(f"{name} must be a {'whole ' * whole}number{bounds}, not {value!r}.")


def _check_window(name: str, schedule: object) -> None:
    if schedule is None:
        return
    if not isinstance(schedule, list | tuple) or not schedule:
        raise EdgeSpecError(f"window must list draft lengths, such as 1,3,5, not {schedule!r}.")
    for depth in schedule:
        check_number("Each step of window", depth or 0, 1, WIDEST_WINDOW, whole=True)


def _check_caution(name: str, caution: object) -> None:
    for each in caution.values() if isinstance(caution, Mapping) else [caution]:
        check_number(name, "None" if each is None else each, 0.5, 1)


def _check_sources(name: str, given: object) -> None:
    several = given if isinstance(given, list | tuple) and given else [given]
    if given is not None and not all(isinstance(each, str | os.PathLike) for each in several):
        raise EdgeSpecError(
            f"{name} must be the path of a map or corpus, or a list of corpora's paths, "
            f"not {given!r:.60}."
        )


class _AddCaution(argparse.Action):
    def __call__(self, parser: Any, args: Any, text: Any, flag: str | None = None) -> None:
        intent, _, number = text.rpartition("=")
        earlier = args.caution if isinstance(args.caution, dict) else {}
        try:
            args.caution = earlier | {intent or OTHER_INTENTS: float(number)}
        except ValueError:
            parser.error(f"--caution takes a number or INTENT=NUMBER, not '{text}'")


def lengths(text: str) -> list[int]:
    """argparse names this function when a value is wrong."""
    return [int(part) for part in text.split(",")]


def _setting(
    default: Any, meaning: str, check: Callable[[str, Any], None] | None = None, **flag: Any
) -> Any:
    """`flag` is for argparse, beside `name` and `group` where they are not the usual ones."""
    return field(default=default, metadata={"help": meaning, "check": check, "flag": flag})


def _choice(choices: Sequence[str], meaning: str, **flag: Any) -> Any:
    check = partial(check_choice, choices=choices)
    return _setting(choices[0], meaning, check, choices=choices, **flag)


def _number(
    default: Any, meaning: str, lowest: float, highest: float = math.inf, **flag: Any
) -> Any:
    kind = flag.setdefault("type", float)
    check = partial(check_number, lowest=lowest, highest=highest, whole=kind is int)
    return _setting(default, meaning, check, **flag)


def _switch(meaning: str) -> Any:
    return _setting(False, meaning, action="store_true")


def _list(default: Any, meaning: str, kind: type, lowest: float = 0, **flag: Any) -> Any:
    """Several values, which a flag takes with commas. If the default is one value, so may it be."""

    def values(text: str) -> list[Any]:
        return [kind(part.strip()) for part in text.split(",") if part.strip()]

    def check(name: str, given: object) -> None:
        several = isinstance(given, list | tuple)
        if not (several or given is None or isinstance(default, float)):
            raise EdgeSpecError(f"{name} must be a list, not {given!r:.60}.")
        for each in given if isinstance(given, list | tuple) else [given]:
            if kind is str:
                _check_text(name, each)
            else:
                check_number(name, each, lowest, whole=kind is int)

    return _setting(default, meaning, check, type=values, **flag)


def _check_text(name: str, given: object) -> None:
    if given is not None and not isinstance(given, str):
        raise EdgeSpecError(f"{name} must be text, not {given!r:.60}.")


def _check_letters(name: str, given: object) -> None:
    if not isinstance(given, bool | str | os.PathLike):
        raise EdgeSpecError(f"{name} must be True, False or a head's path, not {given!r:.60}.")


def _check_paraphrases(name: str, given: object) -> None:
    if not isinstance(given, bool | str | os.PathLike) or given == "":
        raise EdgeSpecError(f"{name} must be True, False or a table's path, not {given!r:.60}.")


def _check_model(name: str, given: object) -> None:
    if given is not None and not (given and isinstance(given, str | os.PathLike)):
        raise EdgeSpecError(f"{name} must be a model's name or folder, not {given!r:.60}.")


def _check_names(name: str, given: object) -> None:
    several = isinstance(given, list | tuple | set) and all(isinstance(e, str) for e in given)
    if given is not None and not several:
        raise EdgeSpecError(f"{name} must be a list of names, not {given!r:.60}.")


class _Checked:
    def __post_init__(self: Any) -> None:
        for each in fields(self):
            if check := each.metadata["check"]:
                check(each.name, getattr(self, each.name))


@dataclass(frozen=True)
class Options(_Checked):
    """A recognizer's settings."""

    model: PathLike = _setting("base", "a name, a Hugging Face id or a folder")
    _: KW_ONLY
    grammar: Any = _setting(
        None,
        "sentence templates to search in: a file, a folder or home-assistant; may be repeated",
        action="append",
        metavar="SOURCE",
    )
    caution: Caution = _setting(
        CAUTION,
        f"the probability that a command needs to be accepted (default: {CAUTION})",
        _check_caution,
        action=_AddCaution,
        metavar="[INTENT=]P",
    )
    second_model: PathLike | None = _setting(
        None,
        "a larger model that rescores doubtful commands, such as small",
        _check_model,
        metavar="MODEL",
    )
    voice: PathLike | None = _setting(None, "a file from `edge-spec adapt`", metavar="FILE")
    paraphrases: bool | PathLike = _setting(
        False,
        "ask about wordings that no template lists, and keep each confirmed one in FILE (.csv)",
        _check_paraphrases,
        action="store",
        nargs="?",
        const=True,
        metavar="FILE",
    )
    token_map: PathLike | Sequence[PathLike] | None = _setting(
        None,
        "a TokenMap, or a corpus to build one from; corpora may be repeated",
        _check_sources,
        name="--map",
        action="append",
        metavar="MAP",
    )
    ctc_head: PathLike | None = _setting(None, "a head from `tokenmap train-ctc`", metavar="HEAD")
    letters: bool | PathLike = _setting(
        True,
        "a general head from `tokenmap train-ctc --letters`, in place of the model's own",
        _check_letters,
        action="store",
        off="use no general head",
        metavar="HEAD",
    )
    language: str | None = _setting(None, "such as en (default: the map's, or detected)")
    mode: str = _choice(MODES, "what drafts may change")
    engine: str = _choice(ENGINES, "what runs the model")
    threads: int | None = _number(
        None, "default: the physical cores that this process may use", 1, type=int
    )
    prompt: str | None = _setting(None, "text that the model reads as if it had just been said")
    task: str = _choice(TASKS, "translate is into English")
    fold: bool = _setting(
        True, "encode the full 30 s window", name="--no-fold", action="store_false", group="tuning"
    )
    gate: bool = _setting(
        True,
        "run the decoder for every command, also where the head is sure of it",
        name="--no-gate",
        action="store_false",
        group="tuning",
    )
    merge: bool = _setting(
        True,
        "keep every row of the encoder",
        name="--no-merge",
        action="store_false",
        group="tuning",
    )
    # kernels/cpu.py checks it, against what this CPU can run.
    kernels: str = _setting(
        "auto", "force an instruction set", choices=["auto", *FEATURES], group="tuning"
    )
    window: Sequence[int] | None = _setting(
        None,
        "draft lengths, widened while drafts hold",
        _check_window,
        type=lengths,
        metavar="1,3,5",
        group="tuning",
    )
    memory_budget_mb: float | None = _number(
        None, "the most RAM that the map may use", 0, metavar="MB", group="tuning"
    )
    learn: PathLike | None = _setting(
        None, "learn what the map missed, and append it to FILE", metavar="FILE", group="tuning"
    )
    strength: float = _number(1.0, "of guidance, from 0 to 3", 0, 3, group="tuning")
    entropy_threshold: float | None = _number(
        None, "fast mode: skip the decoder below", 0, metavar="NATS", group="tuning"
    )
    likelihood_threshold: float | None = _number(
        None, "fast mode: accept a draft above", 0, 1, metavar="P", group="tuning"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        drafts = self.token_map is not None or self.ctc_head is not None
        if self.engine == "reference" and drafts:
            raise EdgeSpecError(
                "The reference engine verifies no drafts. "
                "Leave out the map and the CTC head, or choose another engine."
            )
        can_spell = self.mode == "fast" and self.letters and self.engine != "reference"
        if self.mode != "exact" and not (drafts or can_spell):
            raise EdgeSpecError(f"{self.mode} mode has nothing to draft from. Give it a map.")
        if self.mode == "guided" and self.token_map is None:
            raise EdgeSpecError("guided mode learns the domain from a map. Give it one.")
        if self.learn is not None and self.token_map is None:
            raise EdgeSpecError("Learning adds to a map, and there is none. Give a map.")
        if self.second_model and self.engine == "reference":
            raise EdgeSpecError(
                "The reference engine gives no verdict for a second model to check. "
                "Leave second_model out, or choose another engine."
            )

    def for_second_model(self) -> "Options":
        """Maps and heads belong to the first model."""
        assert self.second_model
        shared = "caution engine threads fold merge kernels".split()
        settings = {name: getattr(self, name) for name in shared}
        return Options(self.second_model, letters=bool(self.letters), **settings)


@dataclass(frozen=True)
class DecodeOptions(_Checked):
    """How the text is searched for. A recognizer has these, and one call can change them."""

    languages: Sequence[str] | None = _list(
        None, "detect the language among these only", str, metavar="en,de"
    )
    word_timestamps: bool = _switch("give each word's times and probability")
    timestamps: bool = _switch("a segment for each sentence, by Whisper's timestamp tokens")
    clip_timestamps: Sequence[float] | None = _list(
        None, "hear only these parts, in seconds", float, 0, metavar="START,END"
    )
    beam_size: int = _number(1, "texts that are followed at once", 1, WIDEST_BEAM, type=int)
    patience: float = _number(1.0, "texts that must end, in beam sizes", 0, 100)
    length_penalty: float = _number(1.0, "a score is divided by the length to this power", -10, 10)
    temperature: float | Sequence[float] = _list(
        0.0, "0 does not sample; later ones are tried if a threshold fails", float, 0, metavar="T,T"
    )
    best_of: int = _number(5, "samples at each temperature", 1, 100, type=int)
    compression_ratio_threshold: float | None = _number(2.4, "a text fails above this", -math.inf)
    log_prob_threshold: float | None = _number(-1.0, "a text fails below this mean", -math.inf)
    no_speech_threshold: float | None = _number(
        None, "drop a text that fails the last, if no speech is likelier than this", -math.inf
    )
    condition_on_previous_text: bool = _switch("prompt each stretch with the text before it")
    prompt_reset_on_temperature: float = _number(0.5, "but not with one sampled above this", 0)
    hotwords: str | None = _setting(
        None, "text that stays in the prompt of every stretch", _check_text
    )
    prefix: str | None = _setting(None, "the words with which the text must begin", _check_text)
    suppress_tokens: Sequence[int] = _list(
        (-1,), "ids that are never written; -1 stands for the usual ones", int, -1, metavar="ID,ID"
    )
    suppress_blank: bool = _setting(
        True, "let a text open with a blank", name="--allow-blank", action="store_false"
    )
    repetition_penalty: float = _number(1.0, "above 1, tokens are repeated less", 0.01)
    no_repeat_ngram_size: int = _number(0, "never repeat this many tokens in a row", 0, type=int)
    max_initial_timestamp: float = _number(1.0, "the latest first timestamp, in seconds", 0)
    max_new_tokens: int | None = _number(None, "for each stretch", 1, type=int)
    batch_size: int = _number(1, "stretches or files that share the decoder's passes", 1, type=int)

    def __post_init__(self) -> None:
        for each in fields(self):  # None stands for the default, except where it means "none"
            if getattr(self, each.name) is None and not each.name.endswith("_threshold"):
                object.__setattr__(self, each.name, each.default)
        super().__post_init__()
        times = list(self.clip_timestamps or ())
        if times != sorted(times):
            raise EdgeSpecError(f"clip_timestamps must rise, and {times!r:.60} do not.")

    @property
    def temperatures(self) -> Sequence[float]:
        given = self.temperature
        return (given or [0.0]) if isinstance(given, Sequence) else [given]


@dataclass(frozen=True)
class ListenOptions(_Checked):
    """A listener's settings."""

    pause_ms: float | None = _number(
        None,
        f"the pause that ends a command (default: {USUAL_PAUSE_MS}, or longer if it is unfinished)",
        150,
        10_000,
        metavar="MS",
    )
    at_once: Sequence[str] | None = _setting(
        None,
        "an intent that needs no pause if nothing can follow it; may be repeated",
        _check_names,
        action="append",
        metavar="INTENT",
    )
    wake: str | Sequence[str] | None = _setting(
        None,
        'a wake phrase, such as "hey bruno"; may be repeated',
        lambda name, given: _check_names(name, [given] if isinstance(given, str) else given),
        action="append",
        metavar="PHRASE",
    )
    keep_doubtful: PathLike | None = _setting(
        None, "save each command that is asked about, up to 100 MB", metavar="FOLDER"
    )

    @property
    def wake_phrases(self) -> tuple[str, ...]:
        return (self.wake,) if isinstance(self.wake, str) else tuple(self.wake or ())


@dataclass(frozen=True)
class SubtitleOptions(_Checked):
    """The limits of a cue."""

    max_cue_seconds: float = _number(7.0, "the longest cue", 0.5, metavar="S")
    max_line_width: int = _number(42, "characters in a line", 4, type=int, metavar="N")
    max_line_count: int = _number(2, "lines in a cue", 1, type=int, metavar="N")
