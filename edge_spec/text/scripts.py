"""Text in the script of a regional variant, for the languages that have two."""

from collections.abc import Callable
from functools import cache

from edge_spec.text.languages import normal_tag

_CHINESE = {"zh-cn": "t2s", "zh-tw": "s2tw", "zh-hk": "s2hk"}  # OpenCC's names
_CYRILLIC = "абвгдђежзијклљмнњопрстћуфхцчџш"
_LATIN = "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š".split()


@cache
def converter(tag: str) -> Callable[[str], str] | None:
    """None if the tag does not name a script."""
    if normal_tag(tag) == "sr-latn":
        letters = zip(
            _CYRILLIC + _CYRILLIC.upper(), [*_LATIN, *map(str.title, _LATIN)], strict=True
        )
        table = str.maketrans(dict(letters))
        return lambda text: text.translate(table)
    if conversion := _CHINESE.get(normal_tag(tag)):
        from opencc import OpenCC

        return OpenCC(conversion).convert
    return None
