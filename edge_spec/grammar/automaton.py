"""The sentences as a deterministic automaton over symbols, built only where it is visited.

A state is a set of threads. A thread is a place in one word or slot, and the `Rest` that follows.
Sentences that go on alike share a thread, so a state stays small however many there are.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import (
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Term,
    Value,
)
from edge_spec.grammar.readers import ANY, Cursor, Reader, Wildcard
from edge_spec.text.symbols import GAP

_MOST_THREADS = 300_000  # in all that is kept: about 50 MB. Then it all goes, and is made anew
_MOST_AT_ONCE = 3 * _MOST_THREADS  # that only happens between sentences
_THREADS_PER_STATE = 10  # what a state itself weighs


class Rest:
    """What remains to be said: a part and then a rest, any of several rests, or nothing."""

    __slots__ = ("part", "after", "branches", "sentence", "opening")

    def __init__(
        self,
        part: Expression | None = None,
        after: Any = None,
        branches: Sequence["Rest"] = (),
        sentence: Sentence | None = None,
    ) -> None:
        self.part, self.after, self.branches, self.sentence = part, after, branches, sentence
        self.opening: Opening | None = None


class Opening(NamedTuple):
    """How a rest may begin."""

    terms: list[tuple[Term, Rest, bool]]  # the bool is whether a space is written before it
    ends: list[Sentence]  # those that are complete without another word


Thread = tuple[Reader, Cursor, Rest, int]  # the int counts the wildcards on the way here
Counted = tuple[Rest, int]
Moves = dict[str, list[Cursor]]  # by symbol


class State:
    def __init__(
        self, automaton: "Automaton", threads: frozenset[Thread], rests: frozenset[Counted]
    ) -> None:
        """`threads` are inside a word or slot, and `rests` follow one that has just ended."""
        self.automaton, self.threads, self.rests = automaton, threads, rests
        self.wildcards = min((*(each[3] for each in threads), *(each[1] for each in rests)))
        self.notes: dict[object, Any] = {}  # for others to cache in, for as long as the state lives
        self._steps: tuple[dict[str, State | None], ...] = {}, {}  # without and with wildcards

    def readers(self) -> set[Thread]:
        """The threads, with one for each word or slot that may begin here."""
        threads, skips = set(self.threads), self.automaton.skips
        for rest, wildcards in self.rests:
            for term, after, _ in self.automaton.opening(rest).terms:
                reader = term.reader
                threads.add((reader, reader.start, after, wildcards + isinstance(reader, Wildcard)))
            if skips:
                threads.add((skips, skips.start, rest, wildcards))
        return threads

    @cached_property
    def moves(self) -> dict[str, list[Thread]]:
        """The threads that can read each symbol, as they are before it."""
        moves: dict[str, list[Thread]] = {}
        for thread in self.readers():
            for symbol in self.automaton.moves(thread[0], thread[1]):
                moves.setdefault(symbol, []).append(thread)
        self.automaton.size += sum(map(len, moves.values()))
        return moves

    @cached_property
    def ends(self) -> set[Sentence]:
        """The sentences that are complete."""
        return {each for rest, _ in self.rests for each in self.automaton.opening(rest).ends}

    @cached_property
    def can_go_on(self) -> bool:
        """Whether more than a skip word may follow."""
        return any(
            reader is not self.automaton.skips and not reader.only_pads(cursor)
            for symbol in self.moves
            for reader, cursor, _, _ in self._moved(symbol)
        )

    def after(self, symbols: str, wildcards: bool = True) -> "State | None":
        """Without `wildcards`, these symbols must be listed words."""
        state: State | None = self
        for symbol in symbols:
            if state is None:
                break
            steps = state._steps[wildcards]
            if symbol not in steps:
                steps[symbol] = state._step(symbol, wildcards)
            state = steps[symbol]
        return state

    def _step(self, symbol: str, wildcards: bool) -> "State | None":
        moves = self.moves
        if wildcards and (symbol == GAP or ANY not in moves):
            return self.after(symbol, wildcards=False)
        if symbol != GAP:
            keys = {symbol, symbol.lower(), ANY if wildcards else symbol}
            return self.automaton.state([each for key in keys for each in self._moved(key)])
        if GAP not in moves:
            return self
        state = self.automaton.state(self._moved(GAP), self)
        return self if state is self else state and state.after(GAP)

    def _moved(self, symbol: str) -> list[Thread]:
        """No state holds a code's value, so all codes that have come equally far share one."""
        return [
            (reader, reader.forgotten(moved), rest, wildcards)
            for reader, cursor, rest, wildcards in self.moves.get(symbol, ())
            for moved in self.automaton.moves(reader, cursor)[symbol]
        ]


class Automaton:
    """A grammar and its narrower copies share one. So may threads: at worst they repeat work."""

    def __init__(self, skips: Reader | None) -> None:
        self.skips = skips
        self._forget()

    def start(self, sentences: tuple[Sentence, ...]) -> State | None:
        if self.size > _MOST_THREADS:
            self._forget()
        if sentences not in self._starts:
            rests = [self._then(each.expression, self._end(each)) for each in sentences]
            state = State(self, frozenset(), frozenset([(self._any_of(rests), 0)]))
            self._starts[sentences] = state.after(GAP) if sentences else None
        return self._starts[sentences]

    def state(self, moved: list[Thread], staying: State | None = None) -> State | None:
        rests = frozenset((rest, n) for reader, at, rest, n in moved if reader.entries(at))
        # Without its last thread, two words that lead to the same rest lead to the same state.
        threads = frozenset(each for each in moved if self.moves(each[0], each[1]))
        if staying:
            threads, rests = threads | staying.threads, rests | staying.rests
            if (threads, rests) == (staying.threads, staying.rests):
                return staying
        if not (threads or rests):
            return None
        if (threads, rests) not in self._states:
            self._check_size()
            self._states[threads, rests] = State(self, threads, rests)
            self.size += len(threads) + _THREADS_PER_STATE
        return self._states[threads, rests]

    def moves(self, reader: Reader, cursor: Cursor) -> Moves:
        moves = self._moves.get((reader, cursor))
        if moves is None:
            moves = self._moves[reader, cursor] = {}
            for symbol, moved in reader.moves(cursor):
                moves.setdefault(symbol, []).append(moved)
            self.size += 1 + len(moves)
        return moves

    def opening(self, rest: Rest) -> Opening:
        if rest.opening is None:
            rest.opening = self._open(rest)
            self.size += len(rest.opening.terms)
        return rest.opening

    def _check_size(self) -> None:
        if self.size > _MOST_AT_ONCE:
            raise OverBudget

    def _forget(self) -> None:
        self._states: dict[object, State] = {}
        self._rests: dict[object, Rest] = {}
        self._starts: dict[tuple[Sentence, ...], State | None] = {}
        self._moves: dict[tuple[Reader, Cursor], Moves] = {}
        self.notes: dict[object, Any] = {}  # for others to cache in
        self.size = 0

    def _open(self, first: Rest) -> Opening:
        """Level by level, so that the rests which begin with the same part go on as one."""
        terms: dict[tuple[Term, bool], list[Rest]] = {}
        ends: dict[Sentence, None] = {}
        level, seen = [(first, False)], set()
        while level:
            parts: dict[tuple[Expression, bool], list[Rest]] = {}
            for rest, spaced in level:  # it grows
                if (rest, spaced) in seen:
                    continue
                seen.add((rest, spaced))
                part = rest.part
                if rest.sentence:
                    ends[rest.sentence] = None
                elif part is None:
                    level += [(branch, spaced) for branch in rest.branches]
                elif isinstance(part, Blank):
                    level.append((rest.after, spaced or part.text.isspace()))
                elif isinstance(part, Term):
                    terms.setdefault((part, spaced), []).append(rest.after)
                else:
                    parts.setdefault((part, spaced), []).append(rest.after)
            level = [
                (inner, spaced)
                for (part, spaced), afters in parts.items()
                for inner in self._inside(part, self._any_of(afters))
            ]
        found = [(term, self._any_of(afters), spaced) for (term, spaced), afters in terms.items()]
        return Opening(found, list(ends))

    def _inside(self, part: Expression, after: Rest) -> list[Rest]:
        if isinstance(part, Series):
            for item in reversed(part.items):
                after = self._then(item, after)
            return [after]
        if isinstance(part, Choice):
            return [self._then(item, after) for item in part.items]
        assert isinstance(part, Value | Permutation)
        return [self._then(part.inner if isinstance(part, Value) else part.opened, after)]

    def _then(self, part: Expression, after: Rest) -> Rest:
        return self._rests.get((part, after)) or self._keep((part, after), Rest(part, after))

    def _end(self, sentence: Sentence) -> Rest:
        return self._rests.get(sentence) or self._keep(sentence, Rest(sentence=sentence))

    def _any_of(self, rests: list[Rest]) -> Rest:
        if len(rests) == 1:
            return rests[0]
        key = frozenset(rests)
        return self._rests.get(key) or self._keep(key, Rest(branches=rests))

    def _keep(self, key: object, rest: Rest) -> Rest:
        self._check_size()
        self._rests[key] = rest
        self.size += 1
        return rest
