"""Numbers in words, by Unicode's rules for each language."""

from contextlib import suppress
from functools import cache
from typing import Any

from edge_spec.text.languages import family

LINKS = {"en": "and", "de": "und", "pt": "e", "nl": "en", "da": "og", "no": "og"}


def spellings(number: float, language: str) -> list[str]:
    """The usual spelling and then those of other genders and cases. None without rules."""
    return _spelled(number, language, "CARDINAL")


def ordinals(number: int, language: str) -> list[str]:
    return _spelled(number, language, "ORDINAL")


def with_ending(number: int) -> str:
    """An English ordinal in figures, such as "21st"."""
    return f"{number}{ordinals(number, 'en')[0][-2:]}"


def _spelled(number: float, language: str, purpose: str) -> list[str]:
    from unicode_rbnf.engine import FormatPurpose, RbnfError

    engine = _engine(language)
    if engine is None:
        return []
    try:
        result = engine.format_number(number, FormatPurpose[purpose])
    except (ValueError, RbnfError):  # some have no rule for a fraction, a sign or an ordinal
        return []
    forms = (result.text, *sorted(result.text_by_ruleset.values()))
    return list(dict.fromkeys(form.replace("\xad", "") for form in forms))


@cache
def _engine(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    for tag in (language.replace("-", "_"), family(language)):
        with suppress(ValueError):
            engine = RbnfEngine.for_language(tag)
            engine.format_number(1)  # the file of a regional variant may hold no rules
            return engine
    return None
