"""Language tags: Whisper's "no" and "zh" are Home Assistant's "nb" and "zh-CN"."""

from collections.abc import Iterable

# In the order of Whisper's tokens, and as OpenAI's API names them. Only large-v3 has the last.
_NAMED = """
en:english, zh:chinese, de:german, es:spanish, ru:russian, ko:korean, fr:french, ja:japanese,
pt:portuguese, tr:turkish, pl:polish, ca:catalan, nl:dutch, ar:arabic, sv:swedish, it:italian,
id:indonesian, hi:hindi, fi:finnish, vi:vietnamese, he:hebrew, uk:ukrainian, el:greek, ms:malay,
cs:czech, ro:romanian, da:danish, hu:hungarian, ta:tamil, no:norwegian, th:thai, ur:urdu,
hr:croatian, bg:bulgarian, lt:lithuanian, la:latin, mi:maori, ml:malayalam, cy:welsh, sk:slovak,
te:telugu, fa:persian, lv:latvian, bn:bengali, sr:serbian, az:azerbaijani, sl:slovenian,
kn:kannada, et:estonian, mk:macedonian, br:breton, eu:basque, is:icelandic, hy:armenian, ne:nepali,
mn:mongolian, bs:bosnian, kk:kazakh, sq:albanian, sw:swahili, gl:galician, mr:marathi, pa:punjabi,
si:sinhala, km:khmer, sn:shona, yo:yoruba, so:somali, af:afrikaans, oc:occitan, ka:georgian,
be:belarusian, tg:tajik, sd:sindhi, gu:gujarati, am:amharic, yi:yiddish, lo:lao, uz:uzbek,
fo:faroese, ht:haitian creole, ps:pashto, tk:turkmen, nn:nynorsk, mt:maltese, sa:sanskrit,
lb:luxembourgish, my:myanmar, bo:tibetan, tl:tagalog, mg:malagasy, as:assamese, tt:tatar,
haw:hawaiian, ln:lingala, ha:hausa, ba:bashkir, jw:javanese, su:sundanese, yue:cantonese
"""
NAMES = dict(each.strip().split(":") for each in _NAMED.split(","))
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
