"""The strongest peers on coffee orders, each with all the domain knowledge that it can take.

They are never dependencies. whisper-server is in conda-forge's whisper.cpp, and the others install
with: pip install httpx pocketsphinx && pip install --no-deps useful-moonshine-onnx
"""

import argparse
import atexit
import io
import socket
import subprocess
import time
import wave
from pathlib import Path
from typing import Any

import numpy as np

from bench import harness, scoring
from edge_spec import Grammar
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.benchmark.arms import BASELINE_RUNNER
from edge_spec.benchmark.runners import milliseconds_since
from edge_spec.grammar.expressions import Choice, Expression, Permutation, Series, Term
from edge_spec.grammar.grammar import network_of
from edge_spec.grammar.phrases import Phrases

_PROMPT = "Can I get a 12 ounce light roast double shot iced mocha with some soy milk and sugar?"
_UNKNOWN_TO_SPHINX = {"americano": "AH M EH R IH K AA N OW", "latte": "L AA T EY"}
_CONTEXT_MARGIN = 128  # rows. With 64, or with flash attention, whisper.cpp repeats itself


def compare(args: argparse.Namespace) -> None:
    source, here = str(args.data / "coffee" / "grammar.yaml"), Path(__file__)
    arms = {
        "faster-whisper, with a prompt": harness.arm(args, BASELINE_RUNNER, initial_prompt=_PROMPT),
        "Moonshine base": harness.arm(args, f"{here}:Moonshine"),
        "pocketsphinx, with the grammar": harness.arm(args, f"{here}:Sphinx", grammar=source),
        "edge-spec": harness.arm(args),
        "edge-spec, with the grammar": harness.arm(args, grammar=[source]),
    }
    if args.ggml:
        arms["whisper.cpp, with a prompt"] = harness.arm(args, f"{here}:WhisperCpp", ggml=args.ggml)
    orders, others = harness.clips(args, "coffee"), harness.clips(args, "commands-en")
    grammar, rows = Grammar(source), []
    for name, outputs in zip(arms, harness.hear(orders + others, *arms.values()), strict=True):
        own, rest = outputs[: len(orders)], outputs[len(orders) :]
        if "verdict" in own[0]:
            right = scoring.verdicts(orders, own)["accepted right"]
            invented = sum(each["verdict"] == "accept" for each in rest)
        else:
            right = scoring.orders_right(args.data, orders, own)
            invented = sum(bool(grammar.match(each["text"])) for each in rest)
        times = np.percentile([each["total_ms"] for each in own], [50, 95]).tolist()
        rows.append([name, *times, right, invented])
    counts = f"right, of {len(orders)}", f"orders from {len(others)} home commands"
    harness.show(["", "p50 ms", "p95 ms", *counts], rows)


class _Peer:
    def __call__(self, samples: np.ndarray, language: str) -> dict[str, Any]:
        began = time.perf_counter()
        return {"text": self.text(samples).strip(), "total_ms": milliseconds_since(began)}

    def text(self, samples: np.ndarray) -> str:
        raise NotImplementedError


class WhisperCpp(_Peer):
    """Its server keeps the model loaded, and takes a short context for each request."""

    def __init__(self, model: str, threads: int, ggml: str) -> None:
        import httpx

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        flags = f"-t {threads} --port {port} -l en -bo 1 -nt -nf -nfa -nlp".split()
        quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(["whisper-server", "-m", ggml, *flags], **quiet)
        atexit.register(server.kill)
        transport = httpx.HTTPTransport(retries=8)  # until it is up
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=transport)

    def text(self, samples: np.ndarray) -> str:
        with wave.open(file := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            writer.writeframes(_pcm(samples))
        context = 50 * len(samples) // SAMPLE_RATE + _CONTEXT_MARGIN
        fields = {"audio_ctx": str(context), "prompt": _PROMPT, "response_format": "text"}
        files = {"file": file.getvalue()}
        return self._client.post("/inference", data=fields, files=files, timeout=60).text


class Moonshine(_Peer):
    """It takes neither a prompt nor a grammar."""

    def __init__(self, model: str, threads: int) -> None:
        import tempfile

        from huggingface_hub import hf_hub_download
        from moonshine_onnx import MoonshineOnnxModel, load_tokenizer

        with tempfile.TemporaryDirectory() as folder:
            for part in "encoder_model", "decoder_model_merged":
                repository, name = "onnx-community/moonshine-base-ONNX", f"{part}_quantized.onnx"
                Path(folder, f"{part}.onnx").symlink_to(hf_hub_download(repository, f"onnx/{name}"))
            self._model, self._tokenizer = MoonshineOnnxModel(folder, "base"), load_tokenizer()

    def text(self, samples: np.ndarray) -> str:
        return self._tokenizer.decode_batch(self._model.generate(samples[None]))[0]


class Sphinx(_Peer):
    """It has one thread."""

    def __init__(self, model: str, threads: int, grammar: str) -> None:
        from pocketsphinx import Decoder

        self._decoder = decoder = Decoder(lm=None, loglevel="FATAL")
        for word, phones in _UNKNOWN_TO_SPHINX.items():
            if not decoder.lookup_word(word):
                decoder.add_word(word, phones, False)
        whole = Choice(*(each.expression for each in network_of(Grammar(grammar)).sentences))
        decoder.add_jsgf_string("orders", f"#JSGF V1.0; grammar g; public <s> = {_jsgf(whole)};")
        decoder.activate_search("orders")

    def text(self, samples: np.ndarray) -> str:
        self._decoder.start_utt()
        self._decoder.process_raw(_pcm(samples), full_utt=True)
        self._decoder.end_utt()
        return found.hypstr if (found := self._decoder.hyp()) else ""


def _jsgf(part: Expression) -> str:
    if isinstance(part, Term) and isinstance(part.reader, Phrases):
        return f"({' | '.join(text.lower() for text, _ in part.reader.forms)})"
    if isinstance(part, Permutation):
        return _jsgf(part.opened)
    inner = [own for item in getattr(part, "items", ()) if (own := _jsgf(item))]
    if isinstance(part, Series) or not inner:
        return " ".join(inner)
    return ("[{}]" if part.nullable else "({})").format(" | ".join(inner))


def _pcm(samples: np.ndarray) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
