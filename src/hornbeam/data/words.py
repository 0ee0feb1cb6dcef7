"""Which texts are one level, and which mean a blank."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_letters

from hornbeam.data.reading import Reading

MARKERS = frozenset({"NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?", "#N/A", "#NULL!", "<NA>", "NaT", "\\N"})
MISSING_CODES = frozenset(f".{letter}" for letter in ascii_letters + "_")  # Stata's and SAS's
_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"})
# Real levels in many tables, and so blank only among numbers or dates.
NO_AMOUNT = MARKERS | MISSING_CODES | _ERRORS | {"", "None", "none", "na", "NAN", "Null", "-", "--", "–", "—", "."}
ANSWERS = frozenset({"yes", "no", "true", "false"})

_REGIONS = frozenset({"EU", "EMEA", "APAC", "APJ", "LATAM", "MEA", "MENA", "ANZ", "ROW"})
_TWO_CAPITALS = re.compile("[A-Z]{2}")


def tidy(text: str) -> str:
    text = text.strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip("\ufeff\u200b").strip())


def all_tidy(texts: Sequence[str]) -> list[str]:
    return list(map(str.strip if "".join(texts).isascii() else tidy, texts))


def folded(text: str) -> str:
    return tidy(text).casefold().replace("\xa0", " ")


def number_markers(reading: Reading) -> frozenset[str]:
    """The tidy texts that mean a blank among numbers or dates."""
    return NO_AMOUNT if reading.blanks is None else frozenset({"", "NaN", "nan", *map(tidy, reading.blanks)})


def level_markers(texts: set[str], reading: Reading) -> set[str]:
    """Those of a column's tidy texts that mean a blank among levels."""
    if reading.blanks is not None:
        return {"", *map(tidy, reading.blanks)}.intersection(texts)
    markers = {"", *MARKERS}.intersection(texts)
    if "NA" in markers:
        others = [text for text in texts if text not in markers]
        codes = sum(bool(_TWO_CAPITALS.fullmatch(text)) and text not in ("NO", "OK") for text in others)
        if 2 * codes > len(others) or not _REGIONS.isdisjoint(others):
            markers.remove("NA")
    if "?" in markers and ("!" in texts or "," in texts):
        markers.remove("?")
    return markers
