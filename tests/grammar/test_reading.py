"""Templates as people type them, their limits, and damaged input of every kind that we read."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from engine_tools import tokenizer
from grammar_tools import EXAMPLE_GRAMMAR, document, grammar

from edge_spec import EdgeSpecError, Grammar
from edge_spec.drafting.ctc_file import read_head
from edge_spec.drafting.draft import Limits
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.tokenmap.token_map import TokenMap

FIXTURES = Path(__file__).parents[1] / "fixtures"


def from_yaml(tmp_path, text):
    (tmp_path / "names.yaml").write_text(text, "utf-8")
    return Grammar(document("start {name}"), tmp_path / "names.yaml")


@pytest.mark.parametrize(
    "name", ["007", "0101", "12:30", "1.10", "On", "No", "2024-01-01", "Lamp (left)", "Lamp [old]"]
)
@pytest.mark.parametrize("form", ["{0}", "in: {0}\n        out: {0}"])
def test_a_name_is_the_text_that_was_typed(tmp_path, name, form):
    typed = from_yaml(tmp_path, f"lists:\n  name:\n    values:\n      - {form.format(name)}\n")
    assert typed.match(f"Start {name}").slots == {"name": name}


def test_a_key_is_text_and_a_number_that_is_meant_stays_one(tmp_path):
    typed = from_yaml(
        tmp_path, "intents: {On: {data: [{sentences: [No], slots: {No: 0.50, b: true, c: 3}}]}}"
    )
    assert typed.match("no") == type(typed.match("no"))("On", {"No": 0.5, "b": True, "c": 3})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lists:\n  name:\n    values: Bed Light", "must be a list"),
        ("lists: {a: {values: [b]}}\n\nlists: {}", "line 3: 'lists' is repeated"),
        ("lists: &a {b: *a}", "over 2,000,000 values"),
        ("lists: {name: {values: [" + "a," * 2_000_001 + "]}}", "over 2,000,000 values"),
        ("language: en.", "'en.', but must be a code"),
        ("lists: " + "[" * 5000, "not valid YAML"),
        (
            "lists: {name: {range: {min: 1, max: 9}}}",
            "'min' is no key here. The keys are: from, to",
        ),
        ("intents: {B: {data: [{sentence: [go]}]}}", "Did you mean 'sentences'"),
    ],
    ids=range(8),
)
def test_a_faulty_file_names_its_cause(tmp_path, text, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        from_yaml(tmp_path, text)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("values:\n    - {in: lounge, living room}", "line 4: 'living room' stands alone"),
        ("range: {from: 1, to: 1,000}", "line 3: '000' stands alone"),
        ("range: {from: 1, to: 9, multiplier: 0,5}", "line 3: '5' stands alone"),
        ("range:\n     from: 1\n     to: 1,000", "line 5: 'to' is '1,000', but must be a number"),
        ("range: {from: 1, to: 9, step: -0.5}", "line 3: .* a number above 0"),
        ("range: {from: 0, to: 9, steps: 3}", "line 3: .* Did you mean 'step'"),
        ("values:\n    - in: [lounge, living room]", r"line 4: 'in' is .* a choice as \(a\|b\)"),
        ("values:\n    - Room #2", "line 4: YAML takes '#2' after 'Room' for a comment"),
        ("values:\n    - Hall\n      Den", "line 4: YAML joins this line and the next"),
        ("values: [10, 1,000]", "line 3: The comma in '1,000' makes two values"),
        ("wildcard: maybe", "line 3: 'wildcard' is 'maybe', but must be true or false"),
        ("values: [a]\nskip_word: [please]", "line 4: .* Did you mean 'skip_words'"),
    ],
)
def test_what_yaml_would_misread_is_told_with_its_line(tmp_path, typed, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        from_yaml(tmp_path, f"lists:\n  name:\n    {typed}\n")


@pytest.mark.parametrize(("word", "is_on"), [("no", False), ("Off", False), ("yes", True)])
def test_a_flag_means_what_it_says(tmp_path, word, is_on):
    typed = from_yaml(tmp_path, f"lists: {{name: {{values: [fan], wildcard: {word}}}}}")
    assert typed.match("start fan") and bool(typed.match("start anything")) == is_on


def test_a_comment_and_a_key_of_ones_own_change_nothing(tmp_path):
    typed = from_yaml(tmp_path, "lists:\n  name:\n    values:\n    - Hall  # upstairs\nauthor: me")
    assert typed.match("start hall").slots == {"name": "Hall"}
    assert ["line 5: 'author' is no key here" in each for each in typed.warnings] == [True]


def test_a_later_range_joins_earlier_values():
    both = Grammar(
        document("set {x}", x=["max"]), {"lists": {"x": {"range": {"from": 1, "to": 9}}}}
    )
    assert [both.match(text).slots["x"] for text in ("set max", "set five")] == ["max", 5]


DOUBLING = {f"r{n}": f"<r{n + 1}> <r{n + 1}>" for n in range(20)} | {"r20": "[a]"}


@pytest.mark.parametrize(
    ("sentence", "more", "cause"),
    [
        ("(" * 60 + "a" + ")" * 60, {}, "nests over"),
        ("a " * 6000, {}, "longer than"),
        (f"({';'.join('a' * 25)})", {}, "permutes over"),
        ("<r0>", {"rules": DOUBLING}, "over 1,000 parts"),
        ("{x}", {"x": {"code": "((A{99}){99}){99}"}}, "over 256"),
        ("{x}", {"x": {"code": "[A-Z]+"}}, "cannot be read"),
        ("{x}", {"x": {"range": {"from": 0, "to": 10**13}}}, "12 digits"),
        (f"({';'.join(f'{{x:s{n}}}' for n in range(22))})", {"x": {"wildcard": True}}, "many ways"),
    ],
    ids=range(8),
)
def test_past_a_limit_a_grammar_is_refused(sentence, more, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        grammar(sentence, **more).match("a b c d e f g h i j k l")


def mutated(chance, content, alphabet):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(min(len(content), chance.choice([2000, 10**9])) + 1)
        content = (
            content[:at] + chance.choice(alphabet) + content[at + chance.choice([0, 1, 1, 9]) :]
        )
    return content


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_templates_give_a_result_or_our_error(tmp_path, seed):
    chance, clean = random.Random(seed), Path(EXAMPLE_GRAMMAR).read_text("utf-8")
    marks = [
        *"()[]{}<>|;:-,&*!?\\\"'\n 0é",
        "",
        "null",
        ": {}",
        "{1..",
        "{@",
        "out: ",
        "- [",
        ".inf",
    ]
    loaded = 0
    for _ in range(100):
        (tmp_path / "g.yaml").write_text(mutated(chance, clean, marks), "utf-8")
        with suppress(EdgeSpecError):
            Grammar(tmp_path / "g.yaml").match("set a timer for ten minutes")
            loaded += 1
    assert 0 < loaded < 100


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_documents_give_a_result_or_our_error(seed):
    chance, loaded = random.Random(seed), 0
    odd = [None, 0, -1, 1.5, float("nan"), "", "a", "{", True, [], [[]], [None], {}, {"a": None}]

    def spoiled(node):
        if chance.random() < 0.03:
            return chance.choice(odd)
        if isinstance(node, dict):
            return {key: spoiled(value) for key, value in node.items()}
        return [spoiled(each) for each in node] if isinstance(node, list) else node

    clean = document(
        "<r> {a} {b} {c} {d}",
        rules={"r": "go"},
        a=[{"in": "x", "out": 1, "context": {"domain": "light"}}],
        b={"range": {"from": 1, "to": 9, "step": 1, "fractions": "halves", "multiplier": 2}},
        c={"code": "[A-Z]"},
        d={"wildcard": True},
    )
    block = {
        "slots": {"s": 1},
        "requires_context": {"domain": ["light"]},
        "name_domains": ["light"],
    }
    clean["intents"]["A"]["data"][0] |= block | {"excludes_context": {"domain": "fan"}}
    for _ in range(150):
        with suppress(EdgeSpecError):
            Grammar(spoiled(clean | {"skip_words": ["please"]})).match("please go x 2 B more")
            loaded += 1
    assert 0 < loaded < 150


@pytest.mark.parametrize("seed", range(4))
def test_a_fuzzed_code_pattern_is_refused_or_gives_only_its_own_codes(seed):
    chance, matched = random.Random(seed), 0
    for _ in range(150):
        pattern = mutated(chance, r"(A|B[C-E])-?\d{2,4}", [*"()[]{}|?-,\\^$*+A19", "", "{0}"])
        with suppress(EdgeSpecError):
            if found := grammar("{x}", x={"code": pattern}).match("B D 4 0 7"):
                assert re.fullmatch(pattern, found.slots["x"])
                matched += 1
    assert matched


def open_map(path):
    MapDrafter(TokenMap(path), tokenizer()).propose([], Limits(4, 8, 0.1))


@pytest.mark.parametrize(("pattern", "read"), [("*.tokenmap", open_map), ("*.ctc", read_head)])
def test_fuzzed_maps_and_heads_give_a_result_or_our_error(tmp_path, pattern, read):
    chance, clean, refused = random.Random(0), min(FIXTURES.rglob(pattern)).read_bytes(), 0
    for index in range(200):
        alphabet = [b"", b"\0", b"\xff" * 8, b"9", b'"', b"[", b"-", b"BF16"]
        (path := tmp_path / str(index)).write_bytes(mutated(chance, clean, alphabet))
        try:
            read(path)
        except EdgeSpecError:
            refused += 1
    assert refused > 150
