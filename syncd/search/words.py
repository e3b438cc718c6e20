"""What counts as a word, for the index and for a query. Both sides must agree, so both are here.

SQLite's tokenizer splits at punctuation, ignores case and stems English. `hidden_words` adds what it would
miss: the parts of camelCase, names such as C++, letters without their accents, emoji, and pairs of
characters for scripts that are written without spaces.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from syncd.search.english import STOP_WORDS, other_forms

QUERY_CHARS = 2000
QUERY_TERMS = 32

_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = f"{_HAN}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
_PLAIN_LETTERS = dict.fromkeys(range(0x300, 0x370), "") | {
    ord(letter): plain for letter, plain in zip("øłđðıæœþ’", [*"olddi", "ae", "oe", "th", "'"], strict=True)
}
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_SIGNED_NAME = r"(?<![A-Za-z0-9])([A-Za-z]{1,12})(\+\+|#)(?![A-Za-z+#])"


class Term(NamedTuple):
    """One thing that a query asks for. A spelling holds only word characters and spaces."""

    spellings: tuple[str, ...]
    # What to look for instead when nothing has the whole: `retry` and `py` for `retry.py`.
    parts: tuple["Term", ...] = ()
    # As typed, when its punctuation may matter.
    verbatim: str = ""


def fold(text: str) -> str:
    """Without case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    return _unaccented(text).casefold().translate(_PLAIN_LETTERS)


def stem(word: str) -> str:
    """A rough stem, for finding a word again in a text that the index has already matched."""
    for ending in ("ing", "ies", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word


def hidden_words(text: str) -> str:
    """The words of `text` that the tokenizer would not find by itself."""
    found = []
    if not text.isascii():
        for chunk in text.split():
            if not chunk.isascii():
                found += _beyond_ascii(chunk)
    if "++" in text or re.search("#(?<=[A-Za-z]#)", text):  # Most signs only start a heading.
        found += [_spell_sign(name) for name in re.finditer(_SIGNED_NAME, text)]
    if re.search("[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z])", text):
        for word in re.findall("[A-Za-z0-9]+", text):
            if not (word.islower() or (word.istitle() and word.isalpha())) and " " in (parts := _humps(word)):
                found.append(parts)
    return " ".join(found)


def terms_of(query: str) -> list[Term]:
    """What `query` asks for. No character in it has a special meaning."""
    chunks = _unaccented(query[:QUERY_CHARS]).translate(_PLAIN_LETTERS).split()
    terms = [term for chunk in chunks for term in _terms_in(chunk)]
    return list(dict.fromkeys(_telling(terms) or terms))[:QUERY_TERMS]


def _telling(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.spellings[0] not in STOP_WORDS]


def _terms_in(chunk: str) -> list[Term]:
    if chunk.isascii():
        return _spaced_terms(chunk)
    terms = [Term((name,)) for name in _symbols(chunk)]
    for index, piece in enumerate(_unspaced_runs().split(chunk)):
        terms += _unspaced_terms(piece) if index % 2 else _spaced_terms(piece)
    return terms


def _spaced_terms(chunk: str) -> list[Term]:
    typed = chunk.lstrip("\"'`([{").rstrip("\"'`)]}.,;:!?")
    typed = re.sub(r"(?i)(?<=\w)(?:'(?:s|d|m|ll|re|ve)|n't)$", "", typed)
    if signed := [Term((_spell_sign(name),), (), fold(name[0])) for name in re.finditer(_SIGNED_NAME, typed)]:
        return signed + _spaced_terms(re.sub(_SIGNED_NAME, " ", typed).strip())
    whole, words = _words(fold(typed)), _words(fold(_humps(typed)))
    verbatim = "" if whole == [fold(typed)] else fold(typed)
    if len(words) <= 1:
        return [Term((word, *other_forms(word)), (), verbatim) for word in words]
    spellings = dict.fromkeys((" ".join(whole), " ".join(words), "".join(words)))
    parts = _telling([Term((word,)) for word in dict.fromkeys(words)])
    return [Term(tuple(spellings), tuple(parts[:QUERY_TERMS]), verbatim)]


def _unspaced_terms(run: str) -> list[Term]:
    """Overlapping pairs, and each ideograph that stands alone between kana, where it is a whole word."""
    alone = re.findall(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])", run)
    return [Term((gram,)) for gram in (_pairs(run) + alone or [run])]


def _beyond_ascii(chunk: str) -> list[str]:
    found = _symbols(chunk)
    seen = set(_words(chunk.lower()))
    for index, piece in enumerate(_unspaced_runs().split(_unaccented(chunk))):
        if index % 2:
            found += [*piece, *_pairs(piece)]
        else:
            found += [word for word in _words(fold(piece)) if word not in seen]
    return found


def _words(text: str) -> list[str]:
    return ["".join(run) for in_word, run in groupby(text, _is_word_character) if in_word]


def _is_word_character(char: str) -> bool:
    return char.isalnum() or (unicodedata.category(char)[0] == "M" and not "\ufe00" <= char <= "\ufe0f")


def _symbols(text: str) -> list[str]:
    return [f"u{ord(char):x}" for char in text if unicodedata.category(char) == "So"]


def _humps(text: str) -> str:
    return re.sub(_HUMP, " ", text)


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def _spell_sign(name: re.Match[str]) -> str:
    return name[1].lower() + ("sharp" if name[2] == "#" else "plusplus")


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS))


@cache
def _unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")
