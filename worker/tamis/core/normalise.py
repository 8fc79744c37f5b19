"""Strip what says more about a text's tools than about its author, and undo disguises.

Training and scoring share this, so a change here calls for measuring the model again.
"""

import html
import re
import unicodedata
from typing import NamedTuple

import disarm
import regex

from tamis.core.records import Fold

# Only real element names count as markup: "<you idiot>" is text, and must be read.
_INLINE = "a|abbr|b|cite|code|del|em|font|i|ins|mark|q|s|small|span|strike|strong|sub|sup|time|u"
_BLOCK = (
    "article|aside|blockquote|body|br|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr|html|iframe"
    "|img|li|link|main|meta|nav|ol|p|picture|pre|section|source|table|tbody|td|th|thead|title|tr|ul|video"
)
_TAG = re.compile(
    rf"</?(?:({_INLINE})|{_BLOCK})(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>|<!doctype html>", re.IGNORECASE
)
# Python refuses to convert numbers of thousands of digits, and no character has more than seven.
_ENDLESS_REFERENCE = re.compile(r"&#\d{20,}")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]*+)\]\((?:https?:/)?/[^\s()\[]*+\)")
_URL = re.compile(r"https?://[^\s<>\"]*+")
_EMPHASIS = re.compile(r"(?<![\w*~`])(\*{1,3}+|__|~~|`)(?=\w)([^*~`_]++)\1")
_LINE_MARK = re.compile(r"\n[ \t]*+(?:>[> ]*+|#{1,6} |[*+•-] )")
_DASH = re.compile(r"--++|[‒–—―]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\p{Cn}\x80-\x84\x86-\x9f]+")
# Joiners and selectors belong in emoji and many scripts. Beside a Latin letter they are a disguise.
_HIDDEN_IN_LATIN = regex.compile(
    r"[A-Za-z][\p{Default_Ignorable_Code_Point}]|(?<!^)[^\P{Default_Ignorable_Code_Point}\ufe0f][A-Za-z]"
)
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’‚‛′´ʼ‹›", "'") | dict.fromkeys("“”„‟″«»", '"') | dict.fromkeys("‐‑−", "-") | {"⠀": " "}
)
_MARK = re.compile(f"[{''.join(map(chr, _PLAIN_MARKS))}]")
# Unicode normalisation sorts runs of combining marks in quadratic time.
_PILED_MARKS = regex.compile(r"(\p{M}{8})\p{M}+")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NON_LATIN_LETTER = regex.compile(r"[^\P{L}\x00-\u024f\u1e00-\u1eff]")
_ASCII_LETTER = re.compile("[A-Za-z]")


class Normalised(NamedTuple):
    text: str
    folded: list[Fold]


def normalise(text: str) -> Normalised:
    folded: list[Fold] = []
    if "<" in text:
        text = _TAG.sub(lambda tag: "" if tag[1] else "\n", text)
    if "&" in text:
        text = html.unescape(_ENDLESS_REFERENCE.sub(" ", text))
    if not text.isprintable():
        text = _CONTROL.sub("", text)
    if not text.isascii():
        text = _fold_unicode(text, folded)
    if "/" in text:
        text = _URL.sub(" ", _MARKDOWN_LINK.sub(r"\1", text))
    if "*" in text or "`" in text or "__" in text or "~~" in text:
        text = _EMPHASIS.sub(r"\2", text).replace("`", "'")
    text = _LINE_MARK.sub("\n", "\n" + text)
    if "--" in text or not text.isascii():
        text = _DASH.sub(" - ", text)
    text = text.replace("''", '"').strip()
    # Every kind of white space but the plain one is unprintable.
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    return Normalised(text, folded)


def _fold_unicode(text: str, folded: list[Fold]) -> str:
    text = _MARK.sub(lambda mark: _PLAIN_MARKS[ord(mark[0])], text)
    if text.isascii():
        return text
    if _HIDDEN_IN_LATIN.search(text):
        folded.append("invisible")
    visible = _PILED_MARKS.sub(r"\1", _INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFKC", visible)
    if _NON_LATIN_LETTER.search(visible) and _is_mostly_latin(text):
        text = _WORD.sub(lambda word: _as_latin(word[0]), text)
        if _NON_LATIN_LETTER.findall(text) != _NON_LATIN_LETTER.findall(visible):
            folded.append("look_alike")
    return text


def _is_mostly_latin(text: str) -> bool:
    """Counts words, not letters: a disguise can replace most letters, but rarely all those of a word."""
    words = _WORD.findall(text)
    return 2 * sum(1 for word in words if _ASCII_LETTER.search(word)) >= len(words)


def _as_latin(word: str) -> str:
    if word.isascii() or not _NON_LATIN_LETTER.search(word):
        return word
    latin: str = disarm.normalize_confusables(word)
    return word if _NON_LATIN_LETTER.search(latin) else latin
