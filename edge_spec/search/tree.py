"""The tree of texts that searches share, and the loop that grows it for all of them at once.

A search is a generator. It yields the nodes that it wants scored, reads them when it is resumed,
and returns its hypotheses. So any searches can run in the same passes, and none pays for a node
that another has asked for.
"""

from collections.abc import Generator, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from edge_spec.drafting.draft import ROOT, Draft
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.whisper.session import PRIMED, START
from edge_spec.whisper.vocabulary import Candidates

if TYPE_CHECKING:
    from edge_spec.whisper.session import Session

_LIVE_NODES = 512  # beyond this, unused branches give up their slots
_NEVER_RUN = -2


class Node:
    """A text. It exists as soon as someone names it, and costs a row only when it is wanted."""

    __slots__ = ("parent", "text", "children", "index", "candidates", "hidden")

    def __init__(self, parent: "Node | None", text: tuple[int, ...]) -> None:
        self.parent, self.text = parent, text
        self.children: dict[int, Node] = {}
        self.index = _NEVER_RUN  # in the session
        self.candidates: Candidates | None = None
        self.hidden: Any = None

    def child(self, token: int) -> "Node":
        node = self.children.get(token)
        if node is None:
            node = self.children[token] = Node(self, (*self.text, token))
        return node


Search = Generator[Sequence[Node], None, list[Hypothesis]]


class Tree:
    def __init__(self, session: "Session", options: SearchOptions) -> None:
        self.session, self.options = session, options
        self.root = Node(None, ())  # the opening's last token

    def run(self, *searches: Search) -> list[list[Hypothesis]]:
        """Each search's hypotheses, best first."""
        results: list[list[Hypothesis]] = [[] for _ in searches]
        running = dict(enumerate(searches))
        while running:
            wanted: list[Node] = []
            for index, search in list(running.items()):
                try:
                    wanted += next(search)
                except StopIteration as stop:
                    results[index] = stop.value
                    del running[index]
            if wanted:
                self.grow(wanted)
        return results

    def attach(self, node: Node, draft: Draft) -> list[Node]:
        """The nodes of a draft below `node`. Nothing follows the end, so that needs none."""
        nodes = {ROOT: node}
        for index, (token, parent) in enumerate(zip(draft.tokens, draft.parents, strict=True)):
            if token != self.options.end and parent in nodes:
                nodes[index] = nodes[parent].child(token)
        return list(nodes.values())

    def grow(self, wanted: Iterable[Node]) -> None:
        """One pass over these nodes, and over any of their ancestors that the session lacks."""
        session = self.session
        rows: dict[Node, None] = {}
        for node in wanted:
            if node.candidates is None and node not in rows:
                chain, above = [node], node.parent
                while above and above not in rows and above.index not in session:
                    chain.append(above)
                    above = above.parent
                rows.update(dict.fromkeys(reversed(chain)))
        if not rows:
            return
        if len(session) + len(rows) > _LIVE_NODES:
            session.keep(n.parent.index for n in rows if n.parent and n.parent not in rows)

        first = session.last_pass.stop
        tokens = list(self.options.opening[:-1]) if self.root in rows else []
        parents = [START, *range(first, first + len(tokens))]
        if tokens and self.options.primer:  # an unprimed first row still tells of no speech
            tokens = tokens[:1] + tokens
            parents = [START, PRIMED, *range(first + 1, first + len(tokens))]
        unscored = len(tokens)
        before_root = parents.pop()
        for node in rows:
            node.index = first + len(tokens)
            tokens.append(node.text[-1] if node.parent else self.options.opening[-1])
            parents.append(node.parent.index if node.parent else before_root)
        session.extend(parents, tokens, unscored)

    def is_scored(self, node: Node) -> bool:
        """Whether `candidates` can answer. A row that nobody reads is lost with the next pass."""
        return node.candidates is not None or node.index in self.session.last_pass

    def candidates(self, node: Node) -> Candidates:
        """The likely next tokens that the filters allow."""
        if node.candidates is None:
            rules = [each.allowed(node.text) for each in self.options.filters]
            banned = [token for rule in rules for token in rule.banned]
            found = self.session.candidates(node.index, banned)
            node.hidden = self.session.hidden(node.index)
            if lists := [set(rule.only) for rule in rules if rule.only is not None]:
                tokens = np.array(sorted(set.intersection(*lists).difference(banned)), np.int32)
                logits = self.session.logits(node.hidden, tokens)
                found = Candidates(tokens, logits, found.log_total)
            for rescore in filter(None, (rule.rescore for rule in rules)):
                found = rescore(found, partial(self.session.logits, node.hidden))
            node.candidates = found
        return node.candidates

    def log_probs(self, node: Node, tokens: Sequence[int] | np.ndarray) -> list[float]:
        """Of any tokens, however unlikely."""
        total = self.candidates(node).log_total
        return [logit - total for logit in self.session.logits(node.hidden, tokens).tolist()]
