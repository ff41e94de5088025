"""`edge-spec download`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a name, a Hugging Face id or a folder")


def run(args: argparse.Namespace) -> int:
    from edge_spec.checkpoints import hub
    from edge_spec.checkpoints.models import model_folder
    from edge_spec.whisper.tokenizer import load_tokenizer

    if args.model not in hub.REPOSITORIES and not hub.local_folder(args.model):
        hub.fetch(hub.repository_of(args.model), "config.json", latest=True)
    folder = model_folder(args.model)
    # Some models come without a tokenizer, and this may be the last time online.
    load_tokenizer(str(folder))
    print(folder)
    return 0
