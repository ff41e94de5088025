"""The layout of a grammar file, which is hassil's. The layout of a list is in lists.py."""

from typing import Annotated, Any

from msgspec import Meta, field

from edge_spec.grammar.lists import ListDefinition
from edge_spec.grammar.templates import parse
from edge_spec.grammar.validation import Section

Template = Annotated[str, parse]
Language = Annotated[
    str, Meta(pattern=r"^([A-Za-z]+([-_][A-Za-z0-9]+)*)?$", description="a code such as de-CH")
]


class Block(Section):
    """Sentences that share their slots and conditions."""

    sentences: list[Template]
    slots: dict[str, Any] = {}
    requires_context: dict[str, Any] = {}
    excludes_context: dict[str, Any] = {}
    name_domains: list[str] | str = []
    inferred_domain: str | None = None
    lists: dict[str, ListDefinition] = {}
    expansion_rules: dict[str, Template] = {}
    speech_to_phrase: bool = False  # Home Assistant's mark on the phrasings that people use most
    built_in: bool = False
    trigger: bool = False  # of an automation
    response: object = None
    example: object = None
    metadata: object = None
    required_keywords: object = None
    settings: object = None


class IntentDefinition(Section):
    data: list[Block]


class ReplyWords(Section):
    """Beside the usual ones."""

    yes: list[str] = []
    no: list[str] = []


class Document(Section):
    language: Language = ""
    intents: dict[str, IntentDefinition] = {}
    data: list[Block] = []  # in sentences/LANGUAGE/INTENT/*.yaml, where the folder names the intent
    lists: dict[str, ListDefinition] = {}
    expansion_rules: dict[str, Template] = {}
    skip_words: list[str] = []
    reply_words: ReplyWords = field(default_factory=ReplyWords)
    responses: object = None
    settings: object = None


class Merged(Document):
    """Several sources as one. Its language is "" if none of them names one."""

    languages: list[str] = []  # all that the sources name
    warnings: list[str] = []
