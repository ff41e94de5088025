"""What the reader came for: how much faster, how many commands are right, and what to type."""

import shlex
import subprocess
import sys
from typing import NamedTuple

from edge_spec.benchmark.arms import BASELINE
from edge_spec.benchmark.measuring import Row


class Answer(NamedTuple):
    sentences: list[str]
    command: str
    reason: str


def answers(results: Row) -> list[Answer]:
    """One for each model."""
    arms = {arm["name"]: arm for arm in results["arms"]}
    return [
        Answer(_sentences(arms[choice["arm"]], arms, results), _command(choice), choice["reason"])
        for choice in results["recommendations"]
    ]


def _sentences(arm: Row, arms: Row, results: Row) -> list[str]:
    against = arm["against"].get(BASELINE)
    speed = f"With {arm['settings']['model']}, a clip takes {arm['total_ms']['p50']:.0f} ms here"
    if against and (ratio := against["speedup"]["total_ms"]):
        speed += f", which is {ratio['p50']:.1f} times as fast as {BASELINE}"
    peer = arms[against["arm"]] if against else None
    commands, errors = results.get("commands"), arm["errors"]
    if commands:

        def counts(of: Row) -> str:
            outcomes = commands["arms"][of["name"]]
            right, wrong = (outcomes.get(f"accepted {each}", 0) for each in ("right", "wrong"))
            return f"{right} of {commands['commands']} commands right and accepts {wrong} wrongly"

        accuracy = [f"It gets {counts(arm)}."]
        accuracy += [f"Matching {BASELINE}'s text gets {counts(peer)}."] if peer else []
    elif errors:
        theirs = f", and {BASELINE} {peer['errors']['right']}" if peer else ""
        accuracy = [f"It writes {errors['right']} of {errors['clips']} clips right{theirs}."]
    else:
        accuracy = ["The clips have no labels, so accuracy was not measured."]
    return [speed + ".", *accuracy]


def _command(choice: Row) -> str:
    words = ["edge-spec", "transcribe", "AUDIO"]
    flags = [(f"--{key}", choice[key]) for key in ("model", "engine", "mode", "threads")]
    flags += [("--map", choice["token_map"]), ("--ctc-head", choice["ctc_head"])]
    flags += [("--grammar", source) for source in choice.get("grammar") or ()]
    words += [str(word) for pair in flags if pair[1] for word in pair]
    words += ["--no-fold"] * (choice["engine"] == "native" and not choice["fold"])
    words += ["--no-letters"] * (choice.get("letters") is False)
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
