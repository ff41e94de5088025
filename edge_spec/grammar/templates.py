"""The one parser of sentence templates. The syntax is hassil's."""

import re
from dataclasses import dataclass

from edge_spec.errors import EdgeSpecError

MOST_CHARACTERS = 10_000
MOST_NESTING = 50  # of brackets, rules and lists in one another
MOST_PERMUTED = 24
_TOKEN = re.compile(r"\{[^][(){}<>|]+}|<[^][(){}<>|]+>|(?:\\.|[^][(){}<>|;])+|.", re.DOTALL)
_SYNTAX = re.compile(r"[][(){}<>|]")
_CLOSING = {"(": ")", "[": "]"}


@dataclass(slots=True)
class Group:
    """A template, or a pair of brackets in one. Its strings are text, "{list}" or "<rule>"."""

    options: list[list["str | Group"]]
    opening: str = ""
    separator: str = ""  # "|" for a choice, and ";" for parts in any order


def parse(template: str) -> Group:
    if len(template) > MOST_CHARACTERS:
        raise refusal(template, f"is longer than {MOST_CHARACTERS:,} characters. Use rules in it")
    group, outer = Group([[]]), []
    for token in _TOKEN.findall(template):
        if token in "([":
            outer.append(group)
            group.options[-1].append(group := Group([[]], token))
        elif token == _CLOSING.get(group.opening):
            group = outer.pop()
        elif token in ")]{}<>":
            raise refusal(template, f"has a '{token}' out of place. Check its brackets")
        elif token not in "|;":
            group.options[-1].append(token)
        elif group.separator not in ("", token):
            raise refusal(template, "has both '|' and ';' in one group. Add brackets")
        elif token == ";" and len(group.options) == MOST_PERMUTED:
            raise refusal(template, f"permutes over {MOST_PERMUTED} parts. Split it")
        else:
            group.separator = token
            group.options.append([])
    if outer:
        raise refusal(template, f"lacks a '{_CLOSING[group.opening]}'. Check its brackets")
    return group


def is_template(name: str) -> bool:
    """Whether a list's value is a template, and not plain words."""
    return bool(_SYNTAX.search(name))


def refusal(template: str, cause: str) -> EdgeSpecError:
    return EdgeSpecError(f"The template '{template[:200]}' {cause}.")
