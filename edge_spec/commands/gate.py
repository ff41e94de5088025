"""The gate: a command that the head is sure of is accepted without the decoder."""

import math
from itertools import islice
from typing import NamedTuple

from edge_spec.commands.evidence import Evidence, of_sentence
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.head_evidence import best_alignment, heard
from edge_spec.commands.nbest import Reading, longer_rival
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.proposing import distinct
from edge_spec.text.spoken import speech


class Nominee(NamedTuple):
    """The head's best sentence."""

    reading: Reading
    said: str  # with its numbers in words
    lead: float  # in nats, over the next meaning
    distance: float  # see `Proposals`

    def evidence(self, posteriors: Posteriors, shared: dict[str, float]) -> Evidence:
        reading = self.reading
        own = best_alignment(posteriors, reading, self.said)
        kind = of_sentence(reading, speech(posteriors.lexicon.language))
        return Evidence(
            **shared, **kind, **heard(posteriors, reading, own, self.lead)
        ).with_products()


def nominee_of(posteriors: Posteriors, guide: GrammarGuide, onset: float) -> Nominee | None:
    """None if the words have two meanings, or could be the end of another command."""
    proposals = posteriors.proposals(guide.start.state)
    found = list(islice(distinct(proposals, guide), 2))
    if not found or len(guide.meanings_of(found[0][1])) > 1:
        return None
    meaning, said, doubt = found[0]
    reading = Reading.of(meaning, [], guide)
    if onset and longer_rival(reading, guide):
        return None
    lead = (found[1][2] if found[1:] else math.inf) - doubt
    return Nominee(reading, said, lead, proposals.distance)
