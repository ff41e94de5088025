"""What a sentence model is deaf to: denials, questions, reports, and which way a thing goes.

A model wrote these tables, and native speakers have not checked them. Each entry is a regular
expression over whole words, in lower case and without accents. An apostrophe is a space.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from edge_spec.errors import EdgeSpecError
from edge_spec.text.languages import family

Direction = tuple[str, int]  # a scale, and +1 or -1


class _Table(NamedTuple):
    denial: str
    question: str  # only at the start
    inquiry: str  # a question that may stand anywhere
    report: str
    fillers: str  # may come before a question's first word
    weak: str  # as often an article or a preposition as a value or a direction
    excess: str  # before an adjective, it asks for the other way: "too loud"
    adjectives: str  # these four are "one way / the other"
    level: str
    power: str
    access: str
    units: str  # of numbers, with a slash between any two that differ
    relative: str = ""  # before a number that is a change, and not a level


_EN_STATES = "on|off|out|up|down|open|closed|shut|running|playing|ready|done|broken|working|"
_EN_STATES += r"fine|full|empty|set|made|\w{3,}ed"
_TABLES = {
    "en": _Table(
        denial=r"(?<!can )not(?! \w+ enough)|never|no|nobody|(do|does|did|wo|should|must|need|is|"
        r"are|was|were|has|have|would)n ?t|without|avoid|refrain|cancel that|forget (it|about)|"
        r"(stop|quit) (turn|switch|mak|chang|dimm|rais|lower|sett|open|clos)ing|"
        r"(leave|keep) .*(alone|as it is|as they are)",
        question=r"is|are|am|was|were|did|does|has|had|(do|have) (i|we|you|they)|should|"
        r"will (the|it|my)|what(?! about)|whats|which|who|whose|why|when (is|was|did|do|does|will)|"
        r"where|how(?! about)",
        inquiry=r"whether|(check|see|know|wonder|wondering|me|ask|out) (if|what|how|why|who|when)|"
        r"status|(check|tell me about) (the|my)",
        report=r"was(?! (hoping|wondering))|were|had|did|yesterday|ago|earlier|already|used to|"
        r"last (night|week|time|year)|(has|have|ve|s) been|"
        r"(i|we|he|she|they|you|it|someone|somebody)( (have|has|ve|s|just|also))* "
        r"(\w{2,}[^e\W]ed|made|left|went|got(?! to)|took|shut|came|forgot|broke|kept|ran|bought)|"
        r"^(just )?(\w{2,}[^e\W]ed (on|off|up|down|the|my)|made)|"
        r"^(the|my|our) \w+( \w+){0,2} (turned|switched|went|came|got|started|stopped|changed)|"
        r"(he|she|they|someone|somebody|always|usually|often) (turn|switch|make|dim|start)(e?s)?|"
        r"^(?!.*(make sure|ensure))(\w+ )*"
        rf"(is|are|s|re)( (still|now|all|currently|always))* ({_EN_STATES})(?! (the|up))",
        fillers="hey|hi|ok|okay|so|and|well|um|uh|please|sorry|but",
        weak="on|one|a|an|in|out|up|to|it|all|more",
        excess=r"too|less|(s|is|its|are)( (so|very|really|a bit|a little|getting|pretty|quite))*",
        adjectives="bright|loud|loudly|high|warm|hot|fast|strong|much|noisy / "
        "dark|dim|quiet|quietly|soft|softly|low|cold|cool|slow|weak|chilly",
        level=r"up|more|increas\w+|rais\w+|boost|bright(er|en)|lighte[rn]|louder|higher|warmer|"
        r"hotter|faster|stronger|max\w*|(can t|cannot|cant|can not) (hear|see) / down|less|"
        r"decreas\w+|reduc\w+|lower|dimm\w+|dark(er|en)|quiete[rn]|soft(er|en)|cooler|colder|"
        r"slower|weaker|min|minimum",
        power="on|(start|power|fire) up|start|activate|enable|begin|resume|unmute / off|out|"
        "(shut|power) down|shut up|stop|deactivate|disable|kill|cut|end|halt|pause|cancel|mute|"
        "silen(ce|t)",
        access="open|unlock|disarm / close|shut|lock|arm",
        units="seconds? / minutes? / hours? / days? / weeks? / percent|% / degrees?|°",
        relative="by",
    ),
    "de": _Table(
        denial=r"nicht(?! \w+ genug)|nie|niemals|kein\w*|nein|niemand|ohne",
        question=r"ist|sind|war|waren|hat|hast|haben|habe ich|wurden?|lauft|brennt|brennen|steht|"
        r"soll|sollte|was|wer|wie(?! war)|warum|wieso|wann|wo|welche\w*",
        inquiry="ob|status",
        report=r"war|waren|wurden?|hatten?|gestern|vorhin|schon|bereits|ging|gingen|"
        r"(habe?|hat|haben|hast|ist|sind) .*(ge\w{3,}(t|en)|erhoht|aktiviert|reduziert)|"
        r"(ist|sind) (\w+ )*(an|aus|offen|zu|fertig|kaputt|leer)$|(mach|schalte|dreh)te",
        fillers="hey|hallo|ok|okay|also|und|sag mal|bitte",
        weak="an|ein|eine|einen|einem|einer|eines|auf|zu|aus|ab|in|alle|mehr",
        excess="zu|weniger|ist( (es|mir|hier|so|sehr|ziemlich|etwas))*",
        adjectives="hell|grell|laut|hoch|warm|heiss|schnell / dunkel|leise|niedrig|kalt|langsam",
        level=r"mehr|heller|lauter|hoher|warmer|schneller|erhoh\w+|(hoch|rauf)\w*|auf(dreh|hell)\w+"
        r" / weniger|dunkler|leiser|niedriger|kalter|kuhler|langsamer|runter\w*|herunter\w*|"
        r"(ver|ab)dunk\w+|dimm\w*|senk\w*|verringer\w+|reduzier\w+",
        power=r"an|ein$|(an|ein)(schalt|mach|stell|werf|knips)\w+|start\w*|aktivier\w+ / aus|ab|"
        r"(aus|ab)(schalt|mach|stell|knips)\w+|stopp\w*|deaktivier\w+|beend\w+|losch\w*|stumm\w*",
        access=r"auf$|offne\w*|auf(mach|schliess|sperr)\w+|entrieg\w+ / zu$|schliess\w*|"
        r"zumach\w+|ab(schliess|sperr)\w+|verrieg\w+",
        units="sekunden? / minuten? / stunden? / tage?n? / wochen? / prozent|% / grad|°",
        relative="um",
    ),
    "es": _Table(
        denial="no|nunca|jamas|nadie|ni|sin|tampoco",
        question=r"esta(?! (muy|demasiado))|estan|estaba|sigue|siguen|has|ha|hay|que|cual|quien|"
        r"como|cuando|donde|cuant\w+|por que",
        inquiry="(dime|saber|sabes|mira|comprueba) si|estado",
        report=r"ayer|anoche|ya|estaban?|fue|(he|ha|has|han|hemos|habia) \w+(ado|ido|erto|esto)|"
        r"apague|encendi|encendio|apago|subio|cerro|abrio|\w+(aron|ieron)|estan? \w+(ad|id|ert)\w+",
        fillers="oye|hola|vale|y|por favor",
        weak="un|una|uno|en|a|para|mas",
        excess="demasiad[oa]|menos|(esta|hace)( muy| mucho)?",
        adjectives="alt[oa]|fuerte|brillante|calor|rapido / baj[oa]|oscur[oa]|frio|lento",
        level=r"mas|sub[aei]\w*|aument\w+ / menos|mas baj[oa]|baj(a|e|ar)\w*|reduc\w+|disminu\w+|"
        r"atenu\w+",
        power=r"enc(ie|e)nd\w+|prend\w+|activ\w+|inici\w+|arranc\w+ / apag\w+|desactiv\w+|"
        r"det[ei][ne]\w*|quit\w+|silenci\w+",
        access=r"abr[aei]\w*|desbloque\w+ / c(ie|e)rr\w+|bloque\w+",
        units="segundos? / minutos? / horas? / dias? / semanas? / ciento|% / grados?|°",
    ),
    "fr": _Table(
        denial="ne|n|pas|jamais|non|aucune?|sans",
        question=r"est ce qu(?!e (tu|vous) (peux|pouvez|pourr\w+))\w*|as tu|avez vous|quel\w*|qui|"
        r"qu est|pourquoi|quand|comment|combien|ou",
        inquiry="(est|sont|a t|ont) (il|elle)s?|(moi|savoir|verifie) si|etat",
        report=r"hier|deja|etai\w+|avai\w+|(ai|as|avons|ont|il a|elle a|on a) \w+(e|eint|ert|is)|"
        r"(est|sont) (allume|eteint|ouvert|ferme)\w*",
        fillers="dis|salut|ok|et|alors",
        weak="un|une|en|a|plus",
        excess="trop|moins|(est|fait)( tres)?",
        adjectives="forte?|haute?|claire?|chaud|vite / bas|basse|sombre|faible|froid",
        level=r"plus|mont\w+|augment\w+ / moins|baiss\w+|diminu\w+|redui\w+|tamis\w+",
        power=r"allum\w+|activ\w+|demarr\w+|lanc\w+ / etei\w+|desactiv\w+|arret\w+|coup\w+",
        access=r"ouvr\w+|deverrouill\w+ / ferm\w+|verrouill\w+",
        units="secondes? / minutes? / heures? / jours? / semaines? / cent|% / degres?|°",
    ),
    "it": _Table(
        denial="non|mai|no|nessun\\w*|senza",
        question=r"e(?! (troppo|molto))|sono|era|hai|ha|che|chi|cosa|come|quando|dove|perche|"
        r"qual\w*|quant\w+",
        inquiry="(dimmi|sapere|sai|controlla) se|stato",
        report=r"ieri|gia|era|erano|(ho|hai|ha|hanno|abbiamo) \w+(ato|ito|uto|eso|ento|erto|uso)|"
        r"(e|sono) (acces|spent|apert|chius)\w",
        fillers="ehi|ciao|ok|allora|per favore",
        weak="un|una|uno|in|a|su|piu",
        excess="tropp[oa]|meno|(e|fa)( molto)?",
        adjectives="alt[oa]|forte|luminos[oa]|caldo|veloce / bass[oa]|buio|piano|freddo|lento",
        level=r"piu|su|alz\w+|aument\w+ / meno|giu|abbass\w+|ridu\w+|diminu\w+",
        power=r"accend\w+|attiv\w+|avvi\w+ / spe(gn|ng)\w+|disattiv\w+|ferm\w+|silenzi\w+",
        access=r"apr\w+|sblocc\w+ / chiud\w+|blocc\w+",
        units="second[oi] / minut[oi] / or[ae] / giorn[oi] / settiman[ae] / cento|% / grad[oi]|°",
    ),
    "nl": _Table(
        denial="niet|nooit|geen|nee|niemand|zonder",
        question="is|zijn|was|waren|staat|staan|heb|heeft|brandt|wat|wie|hoe|hoeveel|waarom|"
        "wanneer|waar|welke?",
        inquiry="(weten|kijk|controleer|zeggen|me) of|status",
        report=r"gisteren|al|was|waren|werd|had|ging|deed|(heb|heeft|hebben|is) .*ge\w{2,}(d|t|an)|"
        r"(is|zijn|staat|staan) (\w+ )*(aan|uit|open|dicht)$",
        fillers="he|hoi|oke|en|zeg",
        weak="aan|een|in|op|uit|meer",
        excess="te|minder|is( (het|hier|zo|erg))*",
        adjectives="fel|hard|luid|hoog|warm|snel / donker|zacht|laag|koud|langzaam",
        level=r"meer|feller|lichter|harder|luider|hoger|warmer|omhoog|verho\w+ / minder|donkerder|"
        r"zachter|lager|kouder|omlaag|verla\w+|dim\w*",
        power=r"aan|aan(zet|doe)\w+|inschakel\w+|start\w*|activeer / uit|uit(zet|doe|schakel)\w+|"
        r"stop\w*|deactiveer|demp\w*",
        access=r"open\w*|ontgrendel\w* / dicht\w*|sluit\w*|vergrendel\w*|op slot",
        units="seconden? / minu(ut|ten) / u(ur|ren) / dag(en)? / we(ek|ken) / procent|% / graden|°",
        relative="met",
    ),
}
LANGUAGES = tuple(_TABLES)


class Cues:
    def __init__(self, table: _Table) -> None:
        question = f"^(({table.fillers}) )*({table.question})|{table.inquiry}"
        moods = {"denial": table.denial, "question": question, "report": table.report}
        self._moods = {name: _whole(pattern) for name, pattern in moods.items()}
        self._weak, self._units = table.weak.split("|"), list(map(_whole, table.units.split(" / ")))
        self.relative = table.relative
        self._directions: list[tuple[re.Pattern[str], Direction]] = []
        for sign, words in zip((1, -1), table.adjectives.split(" / "), strict=True):
            self._directions.append((_whole(f"({table.excess}) ({words})"), ("level", -sign)))
            self._directions.append((_whole(words), ("level", sign)))
        for scale in ("power", "access", "level"):
            for sign, words in zip((1, -1), getattr(table, scale).split(" / "), strict=True):
                self._directions.append((_whole(words), (scale, sign)))

    def moods(self, words: Sequence[str]) -> set[str]:
        """The ways in which these words are no order. A question may well be about the past."""
        text = " ".join(words)
        found = {name for name, pattern in self._moods.items() if pattern.search(text)}
        return found - {"report"} if "question" in found else found

    def directions(self, words: Sequence[str]) -> set[Direction]:
        """The longest cue wins, as "shut down" does over "down". A weak one counts only alone."""
        text, taken = " ".join(words), set[int]()
        found = [(m, way) for pattern, way in self._directions for m in pattern.finditer(text)]
        strong, weak = set[Direction](), set[Direction]()
        for match, way in sorted(found, key=lambda each: -len(each[0][0])):
            if taken.isdisjoint(span := range(*match.span())):
                taken.update(span)
                (weak if self.is_weak(match[0]) else strong).add(way)
        return strong or weak

    def is_weak(self, word: str) -> bool:
        return word in self._weak

    def unit(self, word: str) -> int | None:
        return next((n for n, pattern in enumerate(self._units) if pattern.fullmatch(word)), None)


@cache
def cues(language: str) -> Cues:
    if family(language) not in _TABLES:
        raise EdgeSpecError(
            f"edge-spec cannot tell a denial from a request in '{language}', so it suggests no "
            f"paraphrases there. It can in: {', '.join(LANGUAGES)}."
        )
    return Cues(_TABLES[family(language)])


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")
