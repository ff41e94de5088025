import pytest
from map_tools import best_guess, build, drafter_of, model, next_pieces, tokenmap, write

from edge_spec.grammar.sources import load_document

NAMES = "lists: {name: {values: [Reading Lamp, EcoBee, Mr. Coffee]}}"


def intents(*sentences, more=""):
    return f"language: en\nintents: {{Do: {{data: [{{sentences: {list(sentences)}}}]}}}}\n{more}"


def test_every_value_is_covered_among_billions_of_sentences(tmp_path):
    values = [f"w{a}{b}{c}" for a in "abcdefghijkl" for b in "mnopqrstuvw" for c in "abcdefghijkl"]
    text = intents(
        "(go|run|walk) " * 20 + "{word}",
        "(left;right) <stop> [{1..9:n}|{state}]",
        more=f"lists: {{word: {{values: {values}}}, state: {{values: [on, off, 101]}}}}\n"
        "expansion_rules: {stop: (halt|cease)}",
    )
    sentences = drafter_of(build(tmp_path, text, name="a.yaml")).sentences()
    words = {word for sentence in sentences if " " in sentence for word in sentence.split()}
    assert words >= {*values, "walk", "left", "halt", "cease", "9", "on", "off", "101"}


def test_the_folder_layout_gives_the_same_map_as_an_intents_file(tmp_path):
    write(tmp_path / "t/sentences/en/Do/a.yaml", "data: [{sentences: ['<dim> the {name}']}]")
    write(tmp_path / "t/sentences/de/Do/a.yaml", "data: [{sentences: ['dimme {name}']}]")
    write(tmp_path / "t/rules/en/a.yaml", rules := "expansion_rules: {dim: (dim|lower)}")
    paths = [tmp_path / "t", write(tmp_path / "names.yaml", NAMES)]
    assert tokenmap("build", *paths, "-o", tmp_path / "a", *model()) == 0
    single = build(tmp_path, intents("<dim> the {name}", more=f"{rules}\n{NAMES}"), name="b.yaml")
    assert (tmp_path / "a").read_bytes() == single.read_bytes()
    assert load_document(paths, "de").intents["Do"].data[0].sentences == ["dimme {name}"]
    assert "dim the Mr. Coffee" in drafter_of(single).sentences()


@pytest.mark.parametrize("floors", ["", ", floor: {values: []}"])
def test_a_home_needs_no_floors(tmp_path, floors):
    lists = f"lists: {{area: {{values: [attic]}}{floors}}}"
    text = intents("light the ({area}|{floor})", "heat the {floor}", more=lists)
    assert list(drafter_of(build(tmp_path, text, name="a.yaml")).sentences()) == [
        "light the attic",
        "attic",
    ]


def test_a_new_name_needs_one_line(tmp_path):
    path = build(tmp_path, ["dim the reading lamp right now"] * 9, write(tmp_path / "n.yml", NAMES))
    assert best_guess(drafter_of(path), " Dim the EcoBee") == " right now."
    new = write(tmp_path / "new.yaml", "lists: {name: {values: [Disco Ball]}}")
    assert tokenmap("update", path, new) == 0
    drafter = drafter_of(path)
    assert " disco" in next_pieces(drafter, " Dim the")
    assert best_guess(drafter, " Dim the disco").lower() == " ball right now."
    assert drafter.names() == {"name": ["Reading Lamp", "EcoBee", "Mr. Coffee", "Disco Ball"]}


def test_drafts_go_on_past_a_wildcard(tmp_path):
    text = intents("add {item} to my list", more="lists: {item: {wildcard: true}}")
    drafter = drafter_of(build(tmp_path, text, name="a.yaml"))
    assert best_guess(drafter, " Add green tea") == " to my list."


@pytest.mark.parametrize("heard", ["ZX-8104", "ZX8104", "ZX 8104"])
def test_drafts_go_on_past_a_pattern(tmp_path, heard):
    lines = ["order AB-1234 from the warehouse", "wait 20 minutes", "wait 30 minutes"] * 9
    drafter = drafter_of(build(tmp_path, lines, r"--slot=[A-Z]{2}-\d{4}"))
    assert best_guess(drafter, f" Order {heard}") == " from the warehouse."


DOUBLING = ", ".join(f"r{n}: <r{n + 1}> <r{n + 1}>" for n in range(20))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (intents("dim {name} in {area}"), "{area}, {name}"),
        (intents("<verb> it"), "<verb>"),
        (intents("dim (the light"), "dim (the light"),
        (intents("<a>", more="expansion_rules: {a: go <a>}"), "refer to itself"),
        (intents("<r0>", more=f"expansion_rules: {{{DOUBLING}, r20: go}}"), "over 1,000 parts"),
        (intents("go " * 9999), "longer than"),
        ("intents: [", "not valid YAML"),
        ("intents: {Do: {}}", "needs 'data'"),
        (intents("go").replace("en", "de", 1), "--language"),
        (NAMES, "no sentences"),
    ],
    ids=range(10),
)
def test_a_fault_is_named(tmp_path, capsys, text, message):
    assert tokenmap("build", write(tmp_path / "a.yaml", text), "-o", tmp_path / "a", *model()) == 1
    assert message in capsys.readouterr().err
