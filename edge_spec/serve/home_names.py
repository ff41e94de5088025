"""What can be said in a home, from Home Assistant's registries, as its own agent lists it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from edge_spec.serve.grammars import TRIGGERS, UNEXPOSED

Entry = Mapping[str, Any]  # of a registry


async def fetch_names(call: Callable[..., Awaitable[Any]]) -> dict[str, Any]:
    """`call` sends one command of the WebSocket API."""
    exposed = (await call("homeassistant/expose_entity/list"))["exposed_entities"]
    states = sorted(await call("get_states"), key=lambda each: each["entity_id"])
    ids = [state["entity_id"] for state in states]
    entries = await call("config/entity_registry/get_entries", entity_ids=ids)
    devices = {each["id"]: each for each in await call("config/device_registry/list")}
    # In older releases, aliases only add to the name that a state has.
    aliases_alone = any(
        "next_name_part" in entry or None in entry["aliases"]
        for entry in filter(None, entries.values())
    )
    names: dict[str, Any] = {"name": [], UNEXPOSED: []}
    for state in states:
        entity, attributes = state["entity_id"], state["attributes"]
        domain, _, own_id = entity.partition(".")
        entry = entries.get(entity) or {"aliases": []}
        said = [_computed_name(entry, devices) if a is None else a for a in entry["aliases"]]
        if not (aliases_alone and entries.get(entity)):
            said.insert(0, attributes.get("friendly_name") or own_id.replace("_", " "))
        context = {"domain": domain}
        if attributes.get("device_class"):
            context["device_class"] = attributes["device_class"]
        if exposed.get(entity, {}).get("conversation"):
            names["name"] += [{"in": name, "context": context} for name in _distinct(said)]
        else:
            names[UNEXPOSED] += _distinct(said)
    for kind in ("area", "floor"):
        places = await call(f"config/{kind}_registry/list")
        names[kind] = _distinct(n for each in places for n in (each["name"], *each["aliases"]))
    sentences = (await call("conversation/sentences/list"))["trigger_sentences"]
    return names | {TRIGGERS: _distinct(sentences)}


def _computed_name(entry: Entry, devices: Mapping[str, Entry]) -> str:
    """An entity's name follows its device's, and that its parent's, until one has its own area."""
    parts = [entry.get("original_name") if entry.get("name") is None else entry["name"]]
    for link in ("device_id", "parent_device_id"):
        if entry.get("area_id") or entry.get(link) not in devices:
            break
        entry = devices[entry[link]]
        parts.insert(0, entry.get("name_by_user") or entry.get("name"))
    return " ".join(filter(None, parts))


def _distinct(names: Iterable[object]) -> list[str]:
    return list(filter(None, dict.fromkeys(str(name).strip() for name in names)))
