"""`edge-spec download`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a name, a Hugging Face id or a folder")


def run(args: argparse.Namespace) -> int:
    from edge_spec.checkpoints.models import model_folder
    from edge_spec.whisper.tokenizer import load_tokenizer

    folder = model_folder(args.model)
    load_tokenizer(
        str(folder)
    )  # some models come without one, and this may be the last time online
    print(folder)
    return 0
