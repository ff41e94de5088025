"""How far from its grammar a command can seem. Beyond that, the search gives up early."""

import json

import numpy as np

from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.proposing import UNSURE, Limits
from edge_spec.commands.weights import Weights
from edge_spec.grammar.grammar import network_of
from edge_spec.pipeline.request import Request
from edge_spec.training.fits.hearing import BATCH, Store, grammar_of, pipeline_of

_EXAMPLES = 2000
_KEPT = 97  # percent of the commands. One is only given up if both its distances are beyond that


def fitted_limits(store: Store) -> Weights:
    pipeline, found = pipeline_of("base"), []
    for each in (e for batch in range(_EXAMPLES // BATCH) for e in store.examples("train", batch)):
        if each.slots is None or "wild" in each.slots:
            continue
        grammar, model = grammar_of(json.dumps(each.document)), pipeline.letters
        heard = pipeline.recognize(each.samples.astype("f"), Request(grammar.language))
        lexicon, start = model and model.lexicon(grammar.language), network_of(grammar).start()
        if model and lexicon and start and heard.encoded:
            by_head = Posteriors.of_audio(
                model.head.logits(heard.encoded.audio_rows), lexicon, model
            )
            by_text = Posteriors.of_text(heard.transcript.text, lexicon, model)
            distances = (own.proposals(start).distance for own in (by_head, by_text))
            found.append((*distances, heard.transcript.confidence < UNSURE))
    head, text, is_unsure = np.array(found).T
    groups = head[is_unsure == 0], head[is_unsure == 1], text[is_unsure == 0]
    return Limits(*(float(np.percentile(each, _KEPT)) for each in groups))._asdict()
