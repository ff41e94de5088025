"""Prices and dates, which Whisper writes in another order or with less than was said."""

import re
from collections.abc import Iterator
from functools import partial

from edge_spec.text.numbers import LINKS, with_ending

_AMOUNT = r"\d{1,12}(?:[.,]\d{1,12}){0,4}(?![.,]?\d)"
PRICE = re.compile(rf"([$€£]) ?({_AMOUNT})|(?<![\d.,])({_AMOUNT}) ?([$€£])")
_WITH_CENTS = re.compile(r"(.+)[.,](?!00)(\d\d)")
_IN_PARTS = re.compile(r"(\d) (?:dollar|euro|pound)s?,? (?:and )?(\d\d?) (?:cents?|pence)\b", re.I)
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_DAY = r"(?<![\w.,:$-])(?:0?[1-9]|[12]\d|3[01])\b(?![.,:]\d)"
_DATE = re.compile(rf"(\b(?:{_MONTH}) )({_DAY})|({_DAY})(?= (?:{_MONTH})\b)", re.I)


def written_out(text: str, family: str) -> Iterator[str]:
    """What else may have been said: "12 $ and 50 ¢" for "$12.50", and "May 6th" for "May 6"."""
    texts = [text]
    if PRICE.search(text):
        links = None, f" {LINKS.get(family, '')} ", " "
        texts += [PRICE.sub(partial(_price, link=link), text) for link in links]
    if family == "en":
        texts += [_DATE.sub(_date, each) for each in texts]
    return (each for each in dict.fromkeys(texts) if each != text)


def with_whole_prices(text: str) -> str:
    """With "12.50" for "12 dollars and 50 cents"."""
    return _IN_PARTS.sub(lambda price: f"{price[1]}.{price[2]:0>2}", text)


def _price(price: re.Match[str], link: str | None) -> str:
    currency, amount = price[1] or price[4], price[2] or price[3]
    if link is None or not (parts := _WITH_CENTS.fullmatch(amount)):
        return f"{amount} {currency}"
    cents = f"{int(parts[2])} {'pence' if currency == '£' else '¢'}"
    return cents if parts[1] == "0" else f"{parts[1]} {currency}{link}{cents}"


def _date(date: re.Match[str]) -> str:
    return (date[1] or "") + with_ending(int(date[2] or date[3]))
