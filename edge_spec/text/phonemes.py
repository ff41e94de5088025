"""The phonemes that all languages share, and how far apart two pronunciations sound."""

from functools import cache

# One character each, by class, after CTC's blank. First come the 39 of CMUdict, in IPA but for
# e, o, ä, å and ö (the vowels of "say", "go", "my", "how" and "boy") and č and ǰ ("church",
# "judge"). Then those that English lacks: two rounded vowels, three nasal ones, the "ch" of
# "Bach", and any r but the English one.
PHONEMES = "_" + "ɑæəɔåäɛɚeɪioöʊu" + "bčdðfghǰklmnŋpɹsʃtθvwjzʒ" + "yøãẽõxr"
VOWELS = "ɑæəɔåäɛɚeɪioöʊuyøãẽõ"
ALIKE = "pb td kg fvθð szθ ʃʒčǰ mnŋ lɹwr ptk bdg iɪe eɛæ ɑɔæä oɔʊuå əɪɚ yøu ãẽõ hx".split()
_FAINT = "ptkbdgnmŋhfθvðəɪ"  # easily lost, or heard where they are not


def distance(one: str, other: str) -> float:
    """In phonemes. One that is alike or faint counts half, as does the start, which a recording
    that begins late loses."""
    shorter, longer = sorted([one, other], key=len)
    row = [0.0]
    for sound in longer:
        row.append(row[-1] + _loss(sound) / (2 if len(row) <= 3 <= len(shorter) else 1))
    for own in shorter:
        above, row = row, [row[0] + _loss(own)]
        for n, sound in enumerate(longer):
            row.append(
                min(
                    above[n] + _change(own, sound), above[n + 1] + _loss(own), row[n] + _loss(sound)
                )
            )
    return row[-1]


def _loss(sound: str) -> float:
    return 0.5 if sound in _FAINT else 1.0


@cache
def _change(one: str, other: str) -> float:
    if one == other:
        return 0.0
    if any(one in group and other in group for group in ALIKE):
        return 0.5
    return 0.8 if (one in VOWELS) == (other in VOWELS) else 1.5
