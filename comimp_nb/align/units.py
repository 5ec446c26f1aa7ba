"""Units that headers and cells declare, and those that well-known quantities come in."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

from comimp_nb.align.spelling import word_set
from comimp_nb.align.vocabulary import CONTRAST, gist

# By dimension: spellings, the first being the usual one, and the size in a common unit.
_SIZES: dict[str, dict[str, float]] = {
    "mass": {
        "kg kgs kilogram kilograms kilo kilos": 1,
        "g gram grams gm": 1e-3,
        "mg milligrams": 1e-6,
        "ug mcg": 1e-9,
        "lb lbs pound pounds": 0.45359237,
        "oz ounce ounces": 0.028349523125,
        "stone": 6.35029318,
        "tonne tonnes": 1000,
    },
    "length": {
        "m meter meters metre metres": 1,
        "cm cms centimeters centimetres": 0.01,
        "mm millimeters millimetres": 0.001,
        "um micron microns": 1e-6,
        "km kms kilometers kilometres": 1000,
        "in inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yards": 0.9144,
        "mi mile miles": 1609.344,
    },
    "area": {"m2 sqm": 1, "cm2": 1e-4, "ft2 sqft": 0.09290304, "ha": 1e4, "acres": 4046.8564224},
    "volume": {"l liter liters litre litres": 1, "dl": 0.1, "ml cc cm3": 1e-3, "m3": 1000},
    "time": {
        "years year yr yrs y": 365.25,
        "months month mo mos": 365.25 / 12,
        "weeks week wk wks": 7,
        "days day d": 1,
        "hours hour h hr hrs": 1 / 24,
        "minutes minute min mins": 1 / 1440,
        "seconds second s sec secs": 1 / 86400,
        "ms msec": 1 / 86400e3,
    },
    "speed": {"km/h kmh kph": 1, "mph": 1.609344, "m/s": 3.6, "knots": 1.852},
    "pressure": {"mmhg": 0.133322387415, "kpa": 1, "hpa mbar": 0.1, "bar": 100, "psi": 6.894757},
    "energy": {"kcal": 4.184, "kj": 1, "kwh": 3600},
    "power": {"kw": 1, "hp bhp": 0.745699872},
    "mass/volume": {
        "g/l mg/ml": 1,
        "g/dl": 10,
        "mg/dl": 0.01,
        "mg/l ug/ml": 1e-3,
        "ug/dl mcg/dl": 1e-5,
        "ug/l ng/ml mcg/l": 1e-6,
        "ng/dl": 1e-8,
        "ng/l pg/ml": 1e-9,
    },
    "moles/volume": {"mol/l": 1, "mmol/l": 1e-3, "umol/l": 1e-6, "nmol/l": 1e-9, "pmol/l": 1e-12},
    "activity": {"u/l iu/l": 1, "ukat/l": 60},
    "temperature": {"°c c degc celsius": 1, "°f f degf fahrenheit": 5 / 9, "kelvin °k": 1},
    "share": {"% percent pct": 1},
    "bmi": {"kg/m2": 1},
    "beats": {"bpm beats/min": 1},
    "glycation": {"mmol/mol": 1},
    "dollars": {"$ usd dollars": 1},
    "euros": {"€ eur euros": 1},
    "sterling": {"£ gbp": 1},
}
_ZEROS = {"°f": 32.0, "kelvin": 273.15}
_UNITS = {
    spelling: (spellings.split()[0], dimension, size)
    for dimension, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
# At the end of a name these usually mean something else: temp_min, score_m, birth_year.
_NOT_SUFFIXES = word_set("""
    m g l s h d y c f in mi mo ms ha hr min bar cc hp um gm second year yr month week wk day
    hour minute foot stone mile % pct percent""")
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]\s*(?:in\s+)?([^()\[\]]+?)\s*[)\]]\s*")
_SUFFIXED = re.compile(r"(.*?[^\W_])(?:[ _.,]+in)?[ _.,]+([^\W\d_]+(?:[/_.][^\W\d_]+)?2?)\.?\s*")
_PER = re.compile(r"(mg|g|ug|ng|mmol|umol|nmol)[_.]?(dl|l|ml)")


@dataclass(frozen=True)
class Quantity:
    """What is known of a measurement from its name alone."""

    units: tuple[str, ...] = ()
    molar_mass: float | None = None
    never_zero: bool = False
    #: No population's median passes this in the usual unit, so smaller values prove nothing.
    ceiling: float = 0.0
    #: A length or a time could be of anything, so its name makes no unit more likely.
    vague: bool = False


_LIPID = Quantity(("mg/dl", "mmol/l"), 386.65, never_zero=True)
_PROTEIN = Quantity(("g/dl", "g/l"), never_zero=True)
_LENGTH = Quantity(("cm", "mm", "m", "in", "ft"), vague=True)
_DURATION = Quantity(("years", "months", "weeks", "days"), vague=True)
_VITAL = Quantity(never_zero=True)
_QUANTITIES = {
    "age": Quantity(("years", "months", "days"), ceiling=110),
    "bmi": _VITAL,
    "cholesterol": _LIPID,
    "hdl": _LIPID,
    "ldl": _LIPID,
    "glucose": Quantity(("mg/dl", "mmol/l"), 180.16, never_zero=True),
    "triglycerides": Quantity(("mg/dl", "mmol/l"), 885.7, never_zero=True),
    "creatinine": Quantity(("mg/dl", "umol/l"), 113.12, never_zero=True),
    "bilirubin": Quantity(("mg/dl", "umol/l"), 584.66),
    "urea": Quantity(("mg/dl", "mmol/l"), ceiling=10),
    "uric": Quantity(("mg/dl", "umol/l"), 168.11, never_zero=True),
    "calcium": Quantity(("mg/dl", "mmol/l"), 40.08),
    "albumin": _PROTEIN,
    "protein": Quantity(("g/dl", "g/l")),
    "hemoglobin": _PROTEIN,
    "hba1c": Quantity(("%", "mmol/mol"), never_zero=True),
    "systolic": _VITAL,
    "diastolic": _VITAL,
    "pressure blood": Quantity(("mmhg", "kpa"), never_zero=True),
    "heart rate": _VITAL,
    "temperature": Quantity(("°c", "°f", "kelvin"), ceiling=45),
    "birth weight": Quantity(("kg", "g", "lb", "oz"), never_zero=True),
    "weight": Quantity(("kg", "g", "lb"), never_zero=True, ceiling=110),
    "height": Quantity(("cm", "m", "in", "ft"), never_zero=True),
    "waist": Quantity(("cm", "in", "m"), never_zero=True),
    "stay": Quantity(("days", "hours"), vague=True),
    **dict.fromkeys(("length", "width", "depth", "diameter", "circumference"), _LENGTH),
    **dict.fromkeys(("distance", "driven"), Quantity(("km", "mi", "m"), vague=True)),
    **dict.fromkeys(("time", "duration", "survival", "follow up"), _DURATION),
    "speed": Quantity(("km/h", "mph", "m/s"), vague=True),
}
_NAMED = [(frozenset(name.split()) - {"blood"}, known) for name, known in _QUANTITIES.items()]
_QUALIFIERS = frozenset({"birth", "rate", "time", "age", "duration", "maximum", "direct", "year"})


@lru_cache(maxsize=2**16)
def quantity(name: str) -> Quantity | None:
    """The well-known quantity that a column's name speaks of, if any."""
    said = gist(split_unit(name)[0])
    # A weight loss or a cholesterol ratio shares nothing with the quantity itself.
    if said & (CONTRAST - _QUALIFIERS):
        return None
    return next((known for needed, known in _NAMED if needed <= said), None)


def usual(unit: str) -> str:
    """One spelling for each unit: both "Lbs" and "pounds" give "lb"."""
    text = re.sub(r"[\s^.]", "", unit.casefold())
    text = text.replace("μ", "u").replace("²", "2").replace("³", "3").replace("º", "°")
    return _UNITS[text][0] if text in _UNITS else text


@lru_cache(maxsize=2**16)
def split_unit(name: str) -> tuple[str, str | None]:
    """Part a header from the unit that it declares: "Weight [lb]" or "weight_lb"."""
    if name[-1:].isdigit() and name[-2:] != "m2":
        return name, None
    if (found := _BRACKETED.fullmatch(name)) and usual(found[2]) in _UNITS:
        return found[1], found[2]
    if found := _SUFFIXED.fullmatch(name):
        stem, last = found[1], found[2].casefold()
        if per := _PER.fullmatch(last):
            return stem, f"{per[1]}/{per[2]}"
        if parts := re.fullmatch(r"(.*)[_.]([^_.]+)", name.strip().rstrip(".")):
            stem, last = (parts[1].removesuffix("_in"), parts[2].casefold())
        if last in _UNITS and (last not in _NOT_SUFFIXES or _expects(stem, last)):
            return stem, last
    return name, None


def _expects(stem: str, unit: str) -> bool:
    """Whether a doubtful suffix is a unit of this very quantity, as in height_m or temp_f."""
    said = gist(stem)
    return any(needed <= said and usual(unit) in known.units for needed, known in _NAMED)


def conversion(unit: str, wanted: str, name: str) -> tuple[float, float] | None:
    """The factor and offset that turn `unit` into `wanted` in the column `name`, if known."""
    unit, wanted = usual(unit), usual(wanted)
    if unit == wanted:
        return 1.0, 0.0
    if {unit, wanted} == {"%", "mmol/mol"} and quantity(name) is _QUANTITIES["hba1c"]:
        # The equation that links the NGSP and IFCC scales.
        return (0.09148, 2.152) if wanted == "%" else (10.931, -23.524)
    if unit not in _UNITS or wanted not in _UNITS:
        return None
    (_, dimension, size), (_, wanted_dimension, wanted_size) = _UNITS[unit], _UNITS[wanted]
    factor = size / wanted_size
    if dimension != wanted_dimension:
        known = quantity(name)
        molar = {dimension, wanted_dimension} == {"mass/volume", "moles/volume"}
        if not (molar and known and known.molar_mass):
            return None
        factor *= known.molar_mass if dimension == "moles/volume" else 1 / known.molar_mass
    offset = _ZEROS.get(wanted, 0.0) - _ZEROS.get(unit, 0.0) * factor
    return float(f"{factor:.12g}"), float(f"{offset:.12g}")


@lru_cache(maxsize=1024)
def usual_conversions(name: str) -> tuple[tuple[float, float, str], ...]:
    """Each factor and offset between the units that this quantity comes in, with its meaning."""
    known = quantity(name)
    pairs = permutations(known.units if known else (), 2)
    found = ((conversion(unit, wanted, name), f"{unit} to {wanted}") for unit, wanted in pairs)
    return tuple((*change, meaning) for change, meaning in found if change)
