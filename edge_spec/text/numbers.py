"""Numbers in words, by Unicode's rules for each language."""

from contextlib import suppress
from functools import cache
from typing import Any


def spellings(number: float, language: str) -> list[str]:
    """The usual spelling and then those of other genders and cases. None without rules."""
    engine = _engine(language)
    if engine is None:
        return []
    result = engine.format_number(number)
    forms = (result.text, *sorted(result.text_by_ruleset.values()))
    return list(dict.fromkeys(form.replace("\xad", "") for form in forms))


@cache
def _engine(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    with suppress(ValueError):
        return RbnfEngine.for_language(language)
    return None
