"""Commands as Python functions. The annotations give the lists."""

import inspect
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NewType,
    TypeVar,
    Union,
    get_args,
    get_origin,
)
from typing import get_type_hints as hints_of

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.bounds import bounded_range
from edge_spec.grammar.expressions import Choice, Expression, Term, Value
from edge_spec.grammar.grammar import Grammar
from edge_spec.grammar.network import Network
from edge_spec.grammar.sources import load_document
from edge_spec.results import Transcript
from edge_spec.text.dialogue_words import dialogue_words
from edge_spec.text.languages import family

_log = logging.getLogger(__name__)
_running: set[Any] = set()  # an event loop does not keep its tasks alive

Dictation = NewType("Dictation", str)
Function = TypeVar("Function", bound=Callable[..., Any])
_KINDS = (
    "Literal[...], an Enum, bool, str, Dictation, Annotated[int, range(...)] "
    "or Annotated[float, Interval(ge=..., le=...), MultipleOf(...)]"
)


class _Slot(NamedTuple):
    body: dict[str, Any]  # of its list
    convert: Callable[[Any], Any] = lambda value: value


class Commands:
    """Each function is an intent of its own name."""

    def __init__(self, language: str = "en") -> None:
        self._language = language
        self._grammar: Grammar | None = None
        self._intents: dict[str, Any] = {}
        self._functions: dict[str, tuple[Callable[..., Any], dict[str, _Slot]]] = {}

    @property
    def grammar(self) -> Grammar:
        """Of the functions that have been defined so far."""
        if not self._intents:
            raise EdgeSpecError("There are no commands yet. Define one with @commands.on(...).")
        return self._grammar or self._made()

    def on(self, *sentences: str) -> Callable[[Function], Function]:
        """A decorator. Each slot of the templates is a parameter of the function."""
        if not sentences or not all(isinstance(each, str) for each in sentences):
            raise EdgeSpecError('Give the sentences, as in @commands.on("turn on the light").')

        def define(function: Function) -> Function:
            name = function.__name__
            try:
                self._add(name, function, sentences)
            except EdgeSpecError as error:
                raise EdgeSpecError(f"In the command {name}: {error}") from error
            return function

        return define

    def run(self, result: Transcript) -> Any:
        """Call the function of an accepted result, and return what it returns. Otherwise None.

        An `async def` is run to its end. Inside an event loop, which must not wait, it is started
        as a task, and that is returned.
        """
        returned = self._call(result)
        if result.intent and inspect.iscoroutine(returned):
            return _awaited(returned, result.intent.name)
        return returned

    async def run_async(self, result: Transcript) -> Any:
        """As `run`, but an `async def` is awaited, and a plain function runs on another thread."""
        import asyncio

        returned = await asyncio.to_thread(self._call, result)
        return await returned if inspect.iscoroutine(returned) else returned

    def _call(self, result: Transcript) -> Any:
        if result.intent is None or result.intent.name not in self._functions:
            return None
        function, slots = self._functions[result.intent.name]
        return function(**{k: slots[k].convert(v) for k, v in result.intent.slots.items()})

    def _made(self) -> Grammar:
        self._grammar = Grammar({"intents": self._intents}, language=self._language)
        return self._grammar

    def _add(self, name: str, function: Callable[..., Any], sentences: tuple[str, ...]) -> None:
        if name in self._functions:
            raise EdgeSpecError("another command has that name. Give all sentences to one @on.")
        if inspect.isasyncgenfunction(function):
            raise EdgeSpecError(
                "calling an async generator runs nothing. Return, and do not yield."
            )
        parameters = inspect.signature(function).parameters
        try:
            hints = hints_of(function, include_extras=True)
        except NameError as error:
            raise EdgeSpecError(f"{error}. Define its types at the top of the module.") from error

        @cache
        def slot(key: str) -> _Slot:
            if key not in parameters or parameters[key].kind is inspect.Parameter.POSITIONAL_ONLY:
                raise EdgeSpecError(f"the slot {{{key}}} needs a parameter of that name.")
            return _slot(key, hints.get(key), self._language)

        def network(lists: dict[str, Any]) -> Network:
            block = {"sentences": list(sentences), "lists": lists}
            return Network(load_document([{"intents": {name: {"data": [block]}}}], self._language))

        used = {each for sentence in network({}).every_sentence for each in sentence.lists}
        lists = {key: slot(key).body for key in sorted(used)}
        variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
        needed = {
            k for k, p in parameters.items() if p.default is p.empty and p.kind not in variadic
        }
        for sentence in network(lists).every_sentence:
            if sentence.undefined:
                raise EdgeSpecError(f"{min(sentence.undefined)} is not defined. Write it out.")
            if lacking := needed - _slots(sentence.expression, set.intersection):
                raise EdgeSpecError(
                    f"'{sentence.template}' may be said without {{{min(lacking)}}}. "
                    "Put it in, or give the parameter a default."
                )
            if others := _slots(sentence.expression, set.union) - used:
                raise EdgeSpecError(
                    f"write the slot {min(others)} as {{{min(others)}}}, and annotate it."
                )
        self._intents[name] = {"data": [{"sentences": list(sentences), "lists": lists}]}
        self._functions[name], self._grammar = (function, {key: slot(key) for key in used}), None


def _awaited(command: Coroutine[Any, Any, Any], name: str) -> Any:
    import asyncio

    def finished(task: "asyncio.Task[Any]") -> None:
        _running.discard(task)
        if task.cancelled():
            _log.warning("The command %s was cancelled before it ended.", name)

    with suppress(RuntimeError):  # there is no loop
        _running.add(task := asyncio.get_running_loop().create_task(command, name=name))
        task.add_done_callback(finished)
        return task
    return asyncio.run(command)


def _slot(name: str, hint: Any, language: str) -> _Slot:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _slot(name, next(each for each in arguments if each is not NoneType), language)
    if origin is Annotated and isinstance(numbers := arguments[1], range) and numbers:
        first, last = sorted([numbers[0], numbers[-1]])
        return _Slot({"range": {"from": first, "to": last, "step": abs(numbers.step)}})
    if origin is Annotated:
        kinds = [each for each in (int, float) if arguments[0] in (each, each | None)]
        if kinds and (limits := bounded_range(name, kinds[0], arguments[1:])):
            return _Slot({"range": limits}, float) if float in kinds else _Slot({"range": limits})
    if origin is Literal:
        return _Slot(_listed([(str(each), each) for each in arguments]))
    if isinstance(hint, type) and issubclass(hint, Enum):
        said = (m.value if isinstance(m.value, str) else m.name.lower() for m in hint)
        pairs = [(text.replace("_", " "), m.name) for text, m in zip(said, hint, strict=True)]
        return _Slot(_listed(pairs), hint.__getitem__)
    if hint is bool and (words := dialogue_words(language)).yes:
        switch = [("on", True), ("off", False)] * (family(language) == "en")
        return _Slot(_listed([*switch, (words.yes[0], True), (words.no[0], False)]))
    if hint is Dictation:
        return _Slot({"dictation": True})
    if hint is str:
        return _Slot({"wildcard": True})
    raise EdgeSpecError(f"annotate the parameter {name} with {_KINDS}.")


def _listed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {"values": [{"in": said, "out": value} for said, value in pairs]}


def _slots(part: Expression, of_choices: Callable[..., set[str]]) -> set[str]:
    """Those that any way to say it has, or that every way has."""
    if isinstance(part, Term | Value):
        return {part.slot} if part.slot else set()
    inner = [_slots(item, of_choices) for item in getattr(part, "items", ())]
    return (of_choices if isinstance(part, Choice) else set.union)(*inner) if inner else set()
