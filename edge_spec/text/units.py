"""Units and currencies: the symbols that Whisper writes, and the words that people say."""

from functools import cache

_METRIC = "mg g kg ml cl l mm cm m km".split()
# The prefixes for m, c and k, and then the words for g, l and m. A plural comes first.
_METRIC_WORDS = {
    "en": "milli centi kilo grams|gram liters|liter|litres|litre meters|meter|metres|metre",
    "de": "milli zenti kilo gramm liter meter",
    "es": "mili centi kilo gramos|gramo litros|litro metros|metro",
    "fr": "milli centi kilo grammes|gramme litres|litre mètres|mètre",
    "it": "milli centi chilo grammi|grammo litri|litro metri|metro",
    "nl": "milli centi kilo gram liter meter",
}
_OTHERS = {
    "en": "mcg|micrograms|microgram oz|ounces|ounce lb|pounds|pound lbs|pounds|pound ft|feet|foot "
    "tsp|teaspoons|teaspoon tbsp|tablespoons|tablespoon ms|milliseconds|millisecond "
    "V|volts|volt mV|millivolts|millivolt kV|kilovolts|kilovolt mA|milliamps|milliamp "
    "W|watts|watt kW|kilowatts|kilowatt Hz|hertz kHz|kilohertz dB|decibels|decibel "
    "kPa|kilopascals|kilopascal mbar|millibars|millibar "
    "$|dollars|dollar €|euros|euro £|pounds|pound ¢|cents|cent",
    "de": "$|dollar €|euro ¢|cent",
    "es": "$|dólares|dólar €|euros|euro ¢|céntimos|centavos",
    "fr": "$|dollars|dollar €|euros|euro ¢|centimes|centime",
    "it": "$|dollari|dollaro €|euro ¢|centesimi",
    "nl": "$|dollar €|euro ¢|cent",
}


@cache
def units(family: str) -> dict[str, list[str]]:
    """The words for each symbol, the usual one first."""
    groups = (group.split("|") for group in _OTHERS.get(family, "").split())
    table = {symbol: words for symbol, *words in groups}
    if parts := _METRIC_WORDS.get(family, "").split():
        prefixes = dict(zip(["", *"mck"], ["", *parts[:3]], strict=True))
        bases = dict(zip("glm", parts[3:], strict=True))
        for symbol in _METRIC:
            table[symbol] = [prefixes[symbol[:-1]] + base for base in bases[symbol[-1]].split("|")]
    return table
