"""The results as one HTML page that needs no other file, no script and no network."""

from functools import cache
from importlib.util import find_spec
from itertools import groupby
from os.path import commonprefix

import jinja2

from edge_spec.benchmark.answer import answers
from edge_spec.benchmark.measuring import Row
from edge_spec.benchmark.summary import wordings
from edge_spec.benchmark.tables import command_tables, conditions, tables
from edge_spec.checkpoints.models import model_folder
from edge_spec.whisper.tokenizer import Tokenizer, load_tokenizer


def as_html(results: Row) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("edge_spec.benchmark", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("report.html").render(
        date=results["date"],
        clip_count=len(results["clips"]),
        conditions=conditions(results),
        answers=answers(results),
        command_tables=command_tables(results),
        failures=(results.get("commands") or {}).get("failures", []),
        tables=tables(results),
        plots=_plots(results),
        disagreements=_disagreements(results),
    )


def _plots(results: Row) -> list[tuple[str, str, str]]:
    if not find_spec("matplotlib"):
        return []
    from edge_spec.benchmark.plots import plots

    return list(plots(results))


def _disagreements(results: Row) -> list[Row]:
    models = {arm["name"]: arm["settings"]["model"] for arm in results["arms"]}
    return [
        clip | {"arms": {name: _spans(out, models[name]) for name, out in clip["arms"].items()}}
        for clip in results["clips"]
        if len(wordings(clip, *clip["arms"])) > 1
    ]


def _spans(output: Row, model: str) -> list[tuple[str, bool]]:
    """The text in spans, each with whether a draft supplied it."""
    if not any(output.get("from_draft", ())):
        return [(output["text"], False)]
    decode, tokens = _tokenizer(model).decode, output["tokens"]
    text, spans, count, start = decode(tokens), [], 0, 0
    for drafted, run in groupby(output["from_draft"]):
        count += len(list(run))
        # A character may take several tokens. It goes to the span that completes it.
        end = len(commonprefix([text, decode(tokens[:count])]))
        spans.append((text[start:end], drafted))
        start = end
    return spans


@cache
def _tokenizer(model: str) -> Tokenizer:
    return load_tokenizer(str(model_folder(model)))
