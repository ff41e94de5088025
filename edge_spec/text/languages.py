"""Language tags: Whisper's "no" and "zh" are Home Assistant's "nb" and "zh-CN"."""

from collections.abc import Iterable

_WHISPER_CODES = {"nb": "no", "iw": "he", "jv": "jw", "fil": "tl", "cmn": "zh", "gsw": "de"}
_USUAL_VARIANTS = {"zh-hant": "zh-tw", "yue": "zh-hk", "gsw": "de-ch", "zh": "zh-cn"}


def normal_tag(tag: object) -> str:
    return str(tag).strip().lower().replace("_", "-")


def family(tag: object) -> str:
    """Whisper's code for a tag such as "EN", "it-IT" or "nb_NO"."""
    code = normal_tag(tag).partition("-")[0]
    return _WHISPER_CODES.get(code, code)


def closest(wanted: str, offered: Iterable[str]) -> str | None:
    """The one offered tag that serves `wanted` best, or None if none is of its language."""
    tags = {normal_tag(tag): tag for tag in sorted(offered, key=lambda tag: (len(tag), tag))}
    parts = normal_tag(wanted).split("-")
    for length in range(len(parts), 0, -1):
        tag = "-".join(parts[:length])
        if found := tags.get(tag) or tags.get(_USUAL_VARIANTS.get(tag, "")):
            return found
    return next((tag for tag in tags.values() if family(tag) == family(wanted)), None)
