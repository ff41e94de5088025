"""Numbers in words, by Unicode's rules for each language."""

from contextlib import suppress
from functools import cache
from typing import Any

from edge_spec.text.languages import family


def spellings(number: float, language: str) -> list[str]:
    """The usual spelling and then those of other genders and cases. None without rules."""
    engine = _engine(language)
    if engine is None:
        return []
    try:
        result = engine.format_number(number)
    except ValueError:  # some languages have no rule for a fraction or a sign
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
