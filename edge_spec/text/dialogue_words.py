"""The few words of a dialogue that no grammar has."""

from typing import NamedTuple

from edge_spec.text.languages import family


class DialogueWords(NamedTuple):
    yes: list[str]
    no: list[str]
    correcting: list[str]  # between a slip and what was meant
    joining: list[str]  # between two commands


# The four kinds in that order.
_TABLE = {
    "en": "yes, yeah, yep, correct, that's right, yes I did, go ahead, okay; no, nope, cancel, "
    "never mind, no thanks; no, I mean, sorry, no wait, make that; and, and then, then",
    "de": "ja, genau, richtig, ja bitte; nein, abbrechen, nein danke; nein, ich meine, "
    "Entschuldigung; und, und dann, dann",
    "es": "sí, correcto, eso es; no, cancela, no gracias; no, digo, perdón, quiero decir; "
    "y, y luego, luego",
    "fr": "oui, c'est ça, exactement; non, annule, non merci; non, pardon, je veux dire; "
    "et, et puis, puis",
    "it": "sì, esatto, giusto; no, annulla, no grazie; no, anzi, cioè, scusa; e, e poi, poi",
    "nl": "ja, klopt, ja graag; nee, annuleer, nee bedankt; nee, ik bedoel, sorry; en, en dan",
    "pt": "sim, isso, certo; não, cancela, não obrigado; não, quer dizer, aliás; e, e depois",
    "pl": "tak, zgadza się; nie, anuluj; nie, to znaczy, przepraszam; i, a potem, potem",
    "ru": "да, верно, правильно; нет, отмена; нет, то есть, вернее; и, а потом, потом",
    "sv": "ja, stämmer; nej, avbryt; nej, jag menar; och, och sedan",
    "da": "ja, korrekt; nej, annuller; nej, jeg mener; og, og så",
    "no": "ja, stemmer; nei, avbryt; nei, jeg mener; og, og så",
    "zh": "是, 是的, 对; 不, 不是, 不对, 取消; 不对, 不是; 然后, 并且",
    "ja": "はい, そうです; いいえ, キャンセル; いや, じゃなくて; そして, それから",
}


def dialogue_words(language: str) -> DialogueWords:
    """With none of any kind for a language that the table lacks."""
    kinds = _TABLE.get(family(language), ";;;").split(";")
    return DialogueWords(*([w.strip() for w in kind.split(",") if w] for kind in kinds))
