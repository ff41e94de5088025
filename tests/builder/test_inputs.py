import gzip
import json
import subprocess
import sys
import unicodedata

import pytest
from map_tools import (
    COMMANDS,
    best_guess,
    build,
    drafter_of,
    model,
    next_pieces,
    tokenizer,
    tokenmap,
    write,
)

TEXT = "\n".join(COMMANDS) + "\n"


def table(header, row):
    return header + "".join(row.format(text=c, n=n) for n, c in enumerate(COMMANDS))


SAME_AS_CLEAN = {
    "bom-crlf.txt": ("\ufeff" + TEXT.replace("\n", "\r\n\r\n"),),
    "spaces.txt": (TEXT.replace(" ", " \xa0").replace("\n", " \t\r "),),
    "curly-nfd.txt": (unicodedata.normalize("NFD", TEXT.replace("'", "’")),),
    "packed.txt.gz": (gzip.compress(TEXT.encode()),),
    "windows.txt": (TEXT.encode("cp1252"), "--encoding=cp1252"),
    "wide.txt": (TEXT.encode("utf-16"), "--encoding=utf-16"),
    "coloured.log": (table("", "\x1b[32m{text}\x1b[0m\n"),),
    "semicolons.tsv": (table("id;text;count\n", "{n};{text};1.0E+00\n"),),
    "gap.jsonl": (table('{"text": null}\n', '{{"text": "{text}"}}\n'),),
    "bare.csv": (TEXT,),
    "one-column.csv": ("My commands\n\nText\n" + TEXT,),
    "ids.csv": (table("\ufeffnr,spoken\n", "{n},{text}\r\n,\n"),),
    "title.csv": (table("Voice commands;\n;\nid; Command\n", "A{n}; {text}\n"),),
    "total.csv": (table("text,count\n", "{text},1\n") + f"Total,{len(COMMANDS)}\n",),
    "total-id.csv": (table("id,text\n", "{n},{text}\n") + "Total,\n",),
    "dated.csv": (table("Commands,May,\n,,\nid,text,count\n", "{n},{text},1\n"),),
    "excel.csv": (table("sep=;\nid;text\n", '{n};"{text}"\n'),),
    "two.tsv": (table("Title\nsay\tnote\n", "{text}\tfine\n"), "--column=Say"),
    "numbered.csv": (table("", "fine,{text}\n"), "--column=2"),
    "manifest.jsonl": (table("", '{{"audio": "{n}.wav", "text": "{text}"}}\n\n'),),
    "array.json": (json.dumps(COMMANDS),),
    "objects.json": ("\ufeff\n" + json.dumps([{"text": each} for each in COMMANDS], indent=2),),
    "nested.jsonl": (table("", '{{"a": {{"b": "{text}"}}}}\n'), "--field=a.b"),
}
REFUSED = {
    "empty.txt": (" \n\n", "no sentences"),
    "header.csv": ("id,text\n", "no sentences"),
    "windows.txt": (TEXT.encode("cp1252"), "--encoding"),
    "wide.txt": ("lights on".encode("utf-16-le"), "--encoding"),
    "long.txt": ("word " * 9999, "line 1, is longer"),
    "cut.txt.gz": (gzip.compress(TEXT.encode())[:-9], "damaged gzip"),
    "two.csv": ("command,reply\nlights on,all right\n", "--column"),
    "quote.csv": ('id,text\n1,"lights on\n2,lights off\n', "quotes"),
    "ragged.csv": ("id,text\n1,lights on\n2,yes, please\n3,stop\n", "line 3"),
    "count.csv": ("text;count\nlights on;1.200\n", "1.200"),
    "decimal.csv": ("lamp to 1,5\nlamp to 2,3\n", "line 1: the comma in 'lamp to 1,5'"),
    "word.csv": ("call mum\ntext\nstop\n", "line 2: 'text' may be a header"),
    "titled.csv": ("My commands\n\n" + "stop\n" * 3, "line 1: 'my commands' may be a title"),
    "numbers.json": ('["stop", 3]', "item 2"),
    "two.jsonl": ('{"say": "lights on", "reply": "fine"}', "--field"),
    "broken.jsonl": ('{"text": "lights on"}\n{"text"', "line 2"),
}


@pytest.fixture(scope="module")
def clean_map(tmp_path_factory):
    return build(tmp_path_factory.mktemp("clean"), TEXT).read_bytes()


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_gives_the_same_map(tmp_path, clean_map, name):
    assert build(tmp_path, *SAME_AS_CLEAN[name], name=name).read_bytes() == clean_map


@pytest.mark.parametrize("name", REFUSED)
def test_an_unclear_file_is_refused_and_the_old_map_stays(tmp_path, clean_map, capsys, name):
    content, message = REFUSED[name]
    old = write(tmp_path / "old.tokenmap", clean_map)
    assert tokenmap("build", write(tmp_path / name, content), "-o", old, *model()) == 1
    assert message in capsys.readouterr().err and old.read_bytes() == clean_map


@pytest.mark.parametrize(
    ("saved", "sentences"),
    [
        ("send text\nstop\n", ["send text", "stop"]),
        ("send text,1\nstop,1\n", ["send text", "stop"]),
        ("text,count\npay,2\ntotal,1\n", ["pay", "pay", "total"]),
        ('id\ttext\n1\t"big" nut\n2\t"""M8"" bolt"\n', ['"big" nut', '"M8" bolt']),
        ("text\nlamp to 1,5\nstop\n", ["lamp to 1,5", "stop"]),
    ],
)
def test_a_csv_loses_no_command(tmp_path, saved, sentences):
    assert (
        build(tmp_path, saved, name="a.csv").read_bytes() == build(tmp_path, sentences).read_bytes()
    )


def test_a_folder_and_standard_input(tmp_path, clean_map):
    write(tmp_path / "in/a.txt", COMMANDS[:1])
    write(tmp_path / "in/b/c.csv", COMMANDS[1:])
    write(tmp_path / "in/README.txt", "not a command")
    assert tokenmap("build", tmp_path / "in", "-o", tmp_path / "a", *model()) == 0
    command = [sys.executable, "-m", "tokenmap_builder", "build", "-", "-o", tmp_path / "b"]
    subprocess.run([*command, *model()], input=TEXT.encode(), check=True)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == clean_map


def test_a_count_equals_repeated_lines(tmp_path):
    counted = build(tmp_path, "say,n\ngo on,3\nstop,1\nno,0", "--count-column=n", name="a.csv")
    assert counted.read_bytes() == build(tmp_path, ["go on"] * 3 + ["stop"]).read_bytes()


@pytest.mark.parametrize(
    ("language", "line", "start", "rest"),
    [
        ("en", "OPEN THE GARAGE DOOR", " Open", " the garage door."),
        ("zh", "把客厅的温度调到25度然后关灯", "把客厅的温度调到十八度", "然后关灯。"),
        ("yue", "唔該幫我開客廳盞燈", "唔該幫我", "開客廳盞燈。"),
        ("ja", "リビングの電気をつけてください", "リビングの", "電気をつけてください。"),
        ("de", "stelle den Wecker auf zwölf Uhr", " Stelle den Wecker auf 7", " Uhr."),
    ],
)
def test_scripts_and_capitals(tmp_path, language, line, start, rest):
    assert best_guess(drafter_of(build(tmp_path, [line] * 50, language=language)), start) == rest


def test_special_tokens_stay_text_unless_asked(tmp_path):
    lines = ["say<|endoftext|> twice"] * 9
    assert next_pieces(drafter_of(build(tmp_path, lines)), " Say")[0] == "<"
    kept = drafter_of(build(tmp_path, lines, "--keep-special-tokens"))
    assert kept.continuations(tokenizer().encode(" Say"))[1][0] == tokenizer().end


def test_eval_tells_a_suited_text_from_another(tmp_path, capsys):
    path, figures = build(tmp_path, COMMANDS * 5), []
    for text in (TEXT, "margaret could not help watching his face"):
        capsys.readouterr()
        assert tokenmap("eval", path, write(tmp_path / "text.txt", text), "--json") == 0
        figures.append(json.loads(capsys.readouterr().out))
    suited, other = figures
    assert (
        suited["coverage"] == 1 and suited["tokens_per_pass"] > 3 and "suits" in suited["verdict"]
    )
    assert other["gain"] < 1.05 < suited["gain"]
    assert other["tokens_per_pass"] == 1 and "not suit" in other["verdict"] and other["misses"]
