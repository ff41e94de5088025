"""Where words begin and end, also in scripts without spaces."""

import re
import zlib

# Thai, Lao, kana and Han, as a range of a regular expression. Maps depend on it.
UNSPACED = "\u0e00-\u0eff\u3000-\u9fff"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
QUESTION_MARKS = tuple("?？؟")
UNSPACED_LANGUAGES = frozenset({"zh", "yue", "ja", "th", "lo", "my"})
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")


def split_words(text: str) -> list[str]:
    """Lower-case words without punctuation. In Chinese and Japanese each character is one."""
    return _WORD.findall(text.lower())


def compression_ratio(text: str) -> float:
    """Whisper's measure of how much a text repeats itself."""
    encoded = text.encode()
    return len(encoded) / len(zlib.compress(encoded))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
