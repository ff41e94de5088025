"""What `info`, `verify` and `eval` print."""

from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.rows import ENTRY
from edge_spec.tokenmap.token_map import TokenMap


def describe(token_map: TokenMap) -> dict[str, Any]:
    return {
        "format_version": token_map.version,
        "bytes": token_map.size,
        **token_map.header,
        "patterns": token_map.slots.patterns,
        "names": {name: len(values) for name, values in token_map.slots.names.items()},
    }


def summary(token_map: TokenMap) -> str:
    facts = describe(token_map)
    lines = [
        f"{token_map.path}: {facts['sentences']:,} sentences, {facts['bytes']:,} bytes",
        f"  format version {facts['format_version']}, language {facts['language'] or 'not set'}, "
        f"tokenizer {facts['tokenizer']} ({facts['model']})",
    ]
    for name, tier in facts["tiers"].items():
        lines.append(
            f"  {name + ' tier':9} {tier['entries']:>11,} entries {tier['bytes']:>12,} bytes"
        )
    lines += [f"  name list {name}: {size:,} values" for name, size in facts["names"].items()]
    lines += [f"  slot pattern {pattern}" for pattern in facts["patterns"]]
    if facts["min_count"]:
        lines.append(f"  n-grams seen fewer than {facts['min_count']:g} times were dropped")
    if facts["capped"]:
        lines.append(f"  the least useful entries were dropped to fit {facts['max_size_mb']:g} MB")
    return "\n".join(lines)


def verify(token_map: TokenMap) -> None:
    """Opening has compared the checksums. This reads every row, and compares the tiers."""
    rows = 0
    sound = all(token_map.warm.get(context) == row for context, row in token_map.hot)
    for _, row in token_map.warm:
        rows += 1
        sound = sound and len(row) > 1 and len(row) % ENTRY.size == 1
    if not sound or rows != sum(tier["contexts"] for tier in token_map.header["tiers"].values()):
        raise EdgeSpecError(
            f"The token map {token_map.path} is damaged (its tiers disagree). "
            "Rebuild it with 'tokenmap build'."
        )


def evaluation(figures: dict[str, Any]) -> str:
    lines = [
        f"sentences        {figures['sentences']:,}",
        f"coverage         {figures['coverage']:.1%} of tokens follow a word as they do in the map",
        f"acceptance       {figures['acceptance']:.1%} of draft tokens "
        f"({figures['best_ranked_acceptance']:.1%} of the best-ranked)",
        f"tokens per pass  {figures['tokens_per_pass']:.2f} with the map alone",
        f"gain             a token loop {figures['gain']:.2f} times as fast as with no map",
    ]
    if figures["misses"]:
        lines.append("\nContexts that miss most, and what came next:")
    for miss in figures["misses"]:
        lines.append(f"{miss['count']:>7,}  {miss['context']} -> {', '.join(miss['next'])}")
    return "\n".join([*lines, "", figures["verdict"]])
