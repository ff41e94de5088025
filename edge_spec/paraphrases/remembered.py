"""A grammar that also has the confirmed wordings.

A row borrows the slots and conditions of a template of its intent. So it takes every value that
the template does and no other, and it goes when `only` or an empty list takes that away.
"""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace

from edge_spec.grammar.compiling import Compiler, Sentence
from edge_spec.grammar.expressions import SPACE, Choice, Expression, Series
from edge_spec.grammar.grammar import Grammar, network_of, with_network
from edge_spec.grammar.network import Network
from edge_spec.paraphrases import marks
from edge_spec.paraphrases.values import Finder, slots_in
from edge_spec.results import Wording
from edge_spec.text.languages import family

_LAST = 3  # a precedence: any template that has the same words comes first
_log = logging.getLogger(__name__)


def with_wordings(grammar: Grammar, rows: Iterable[Wording]) -> Grammar:
    network = network_of(grammar)
    own = [row for row in rows if family(row.language or network.language) == network.speech.family]
    if not own:
        return grammar
    finder, compiler = Finder(network), Compiler(network.speech, {}, {})
    added = filter(None, (_sentence(row, network, finder, compiler) for row in own))
    return with_network(grammar, network.with_sentences([*network.sentences, *added]))


def _sentence(
    row: Wording, network: Network, finder: Finder, compiler: Compiler
) -> Sentence | None:
    between, filled = marks.unmarked(row.sentence)
    if not (model := _template_for(row, filled, network, finder)):
        _log.info("The grammar has no place for the wording %r of %s.", row.sentence, row.intent)
        return None
    slots, parts = slots_in(model.expression), list[Expression]()
    for text, (_, name) in zip(between, [*filled, ("", "")], strict=True):
        # Skip words are allowed anywhere, so the wording must not demand them.
        read = finder.read(text)
        words = "".join(w.text for n, w in enumerate(read.words) if n not in read.skipped)
        if words := " ".join(words.replace("\\", " ").split()).strip(" ,.!?"):
            parts += [compiler.text(words), SPACE]
        if name:
            parts += [Choice(*(part for part in slots if part.slot == name)), SPACE]
    if not parts:
        return None
    whole = Series(*parts[:-1])
    return replace(model, template=row.sentence, expression=whole, built_in=False, precedence=_LAST)


def _template_for(
    row: Wording, filled: list[tuple[str, str]], network: Network, finder: Finder
) -> Sentence | None:
    """A wording for a lamp must not come to work on a lock, so the row's own values decide."""
    names = {name for _, name in filled}
    fitting = [
        each
        for each in network.sentences
        if each.intent == row.intent
        and json.loads(json.dumps(dict(each.slots), default=str)) == row.slots
        and len(names) == len(filled)
        and _can_have_just(each.expression, names)
    ]
    readers = [
        {part for value in finder.read(said).values for part in value.slots if _is_for(part, name)}
        for said, name in filled
    ]
    for each in fitting:
        if all(own.intersection(slots_in(each.expression)) for own in readers):
            return each
    # The row's value has left its list, as a job's products do.
    is_clear = len({each.conditions.identity for each in fitting}) == 1
    return fitting[0] if is_clear and not fitting[0].conditions.domains else None


def _is_for(part: Expression, slot: str) -> bool:
    return getattr(part, "slot", None) == slot


def _can_have_just(template: Expression, names: set[str]) -> bool:
    """Whether it has these slots, and needs no other."""

    def needs_another(part: Expression) -> bool:
        if items := getattr(part, "items", ()):
            return (all if isinstance(part, Choice) else any)(map(needs_another, items))
        return getattr(part, "slot", None) not in (None, *names)

    return names <= {part.slot for part in slots_in(template)} and not needs_another(template)
