"""The few words of a dialogue that no grammar has. A model wrote these tables."""

import re
from functools import cache
from typing import NamedTuple

from edge_spec.text.languages import family


class DialogueWords(NamedTuple):
    yes: list[str]
    no: list[str]
    correcting: list[str]  # between a slip and what was meant
    joining: list[str]  # between two commands
    # Fillers. None of them denies a command or sets a condition.
    opening: list[str]
    closing: list[str]
    anywhere: list[str]


# The seven kinds in that order.
_TABLE = {
    "en": "yes, yeah, yep, yup, correct, that's right, that's correct, that is right, right, "
    "exactly, yes I did, go ahead, do it, okay, alright, all right, sure, of course, affirmative, "
    "confirm, confirmed, please do; no, nope, cancel, never mind, no thanks, no thank you, wrong, "
    "that's wrong, that's not right, incorrect, negative, don't, don't do it, no way, not now, "
    "of course not, not really; no, I mean, I meant, sorry, no wait, make that, make it, actually, "
    "correction; and, and then, then, and also; okay, ok, alright, all right, so, well, oh, now, "
    "hey, hi, hello, can you, could you, would you; thanks, thank you, thank you very much, "
    "thanks a lot, for me, now; please, um, umm, uh, uhm, er, erm, ah, hmm",
    "de": "ja, genau, richtig, ja bitte, klar, natürlich, okay; nein, abbrechen, nein danke, "
    "falsch; nein, ich meine, Entschuldigung; und, und dann, dann; okay, also, so, hallo; danke, "
    "danke schön, vielen Dank; bitte, äh, ähm",
    "es": "sí, correcto, eso es, claro, vale, por supuesto; no, cancela, no gracias, claro que no; "
    "no, digo, perdón, quiero decir; y, y luego, luego; vale, bueno, oye, hola; gracias, muchas "
    "gracias; por favor, eh",
    "fr": "oui, c'est ça, exactement, d'accord, bien sûr; non, annule, non merci, bien sûr que "
    "non; non, pardon, je veux dire; et, et puis, puis; ok, bon, alors, bonjour; merci, merci "
    "beaucoup; s'il te plaît, s'il vous plaît, euh",
    "it": "sì, esatto, giusto, certo, va bene; no, annulla, no grazie; no, anzi, cioè, scusa; e, "
    "e poi, poi; ok, allora, ciao; grazie, grazie mille; per favore, per piacere, ehm",
    "nl": "ja, klopt, ja graag, zeker, natuurlijk, oké; nee, annuleer, nee bedankt, natuurlijk "
    "niet; nee, ik bedoel, sorry; en, en dan; oké, dus, hallo; bedankt, dank je, dank je wel; "
    "alsjeblieft, alstublieft, eh, ehm",
    "pt": "sim, isso, certo, claro; não, cancela, não obrigado; não, quer dizer, aliás; e, "
    "e depois; ok, então, olá; obrigado, obrigada; por favor",
    "pl": "tak, zgadza się, oczywiście; nie, anuluj; nie, to znaczy, przepraszam; i, a potem, "
    "potem; ok, dobrze; dziękuję, dzięki; proszę",
    "ru": "да, верно, правильно, конечно; нет, отмена; нет, то есть, вернее; и, а потом, потом; "
    "ну, так, окей; спасибо; пожалуйста",
    "sv": "ja, stämmer, visst; nej, avbryt; nej, jag menar; och, och sedan; okej; tack; snälla",
    "da": "ja, korrekt; nej, annuller; nej, jeg mener; og, og så; okay; tak; venligst",
    "no": "ja, stemmer; nei, avbryt; nei, jeg mener; og, og så; ok; takk; vennligst",
    "zh": "是, 是的, 对, 好的; 不, 不是, 不对, 取消; 不对, 不是; 然后, 并且; 请; 谢谢; 嗯",
    "ja": "はい, そうです; いいえ, キャンセル; いや, じゃなくて; そして, それから; "
    "あの; ありがとう; えっと",
}
# The last word of a denial that its command has yet to follow.
_DENIAL = re.compile(
    r"(\b(not|\w+n['’]t|never|ever|nobody|no|non|nicht|nie|niemals|niet|nooit|ikke|inte|aldri|"
    r"aldrig|ne|pas|jamais|nunca|mai|não|nigdy|не|никогда)|不要|别|別)\W*$",
    re.IGNORECASE,
)


@cache
def dialogue_words(language: str) -> DialogueWords:
    """With none of any kind for a language that the table lacks."""
    kinds = _TABLE.get(family(language), ";" * (len(DialogueWords._fields) - 1)).split(";")
    return DialogueWords(*([w.strip() for w in kind.split(",") if w] for kind in kinds))


def ends_in_a_denial(text: str) -> bool:
    return bool(_DENIAL.search(text))
