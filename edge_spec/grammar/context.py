"""hassil's `requires_context` and `excludes_context`, and Home Assistant's `name_domains`."""

from collections.abc import Collection, Mapping
from typing import Any

Context = Mapping[str, Any]


class Conditions:
    """What one block of sentences asks of the context that its values bring."""

    def __init__(
        self, required: Context, excluded: Context | None = None, domains: object = None
    ) -> None:
        self._required, self._excluded = dict(required), excluded or {}
        # A name that was given without a domain may be of any.
        self._optional = {"domain"} if domains else set()
        if domains:
            self._required["domain"] = domains
        # `area: {slot: true}` is the room that the microphone is in, which the application knows.
        self._optional |= {key for key, wanted in self._required.items() if _is_any_slot(wanted)}
        self.needed = self._required.keys() - self._optional
        self.domains = _listed(_value(self._required.get("domain")) or [])
        self.identity = repr((self._required, self._excluded))

    def allow(self, context: Context) -> bool:
        """Whether nothing in `context` is against them."""
        for key, given in context.items():
            wanted = _value(self._required.get(key))
            if wanted is not None and not _fits(given, wanted):
                return False
            if key in self._excluded and _fits(given, _value(self._excluded[key])):
                return False
        return True

    def slots(self, context: Context) -> dict[str, Any] | None:
        """The slots that a sentence takes from its context, or None if that does not suffice."""
        if not self.needed <= context.keys() or not self.allow(context):
            return None
        return {
            wanted["slot"] if isinstance(wanted["slot"], str) else key: _value(context[key])
            for key, wanted in self._required.items()
            if isinstance(wanted, Mapping) and wanted.get("slot") and key in context
        }


def _is_any_slot(wanted: object) -> bool:
    return isinstance(wanted, Mapping) and bool(wanted.get("slot")) and _value(wanted) is None


def _value(setting: Any) -> Any:
    return setting.get("value") if isinstance(setting, Mapping) else setting


def _fits(given: object, wanted: object) -> bool:
    return _value(given) in _listed(wanted)


def _listed(wanted: Any) -> Collection[Any]:
    return wanted if isinstance(wanted, list | tuple | set) else [wanted]
