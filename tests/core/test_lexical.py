from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lexicalrichness import LexicalRichness

from tamis.core.lexical import MATTR_WINDOW, measure, split_words
from tamis.core.records import Item
from tamis.core.threads import MemoryThreads

PIECES = [
    *(a + b for a in "bcdfg" for b in "aeiouy"),
    "Don't",
    "well-known",
    "2015",
    "B2B",
    "end.",
    "(so)",
    "BA",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(1, 300), st.integers(1, len(PIECES)), st.randoms(use_true_random=False))
def test_figures_match_lexicalrichness(length, vocabulary, random):
    text = "word " + " ".join(random.choices(PIECES[-vocabulary:], k=length))
    theirs, ours = LexicalRichness(text), measure(split_words(text))

    assert (ours.words, ours.types) == (theirs.words, theirs.terms)
    assert (ours.ttr, ours.cttr, ours.mtld) == pytest.approx(
        (theirs.ttr, theirs.cttr, theirs.mtld()), abs=1e-4
    )
    if ours.words >= MATTR_WINDOW:
        assert ours.mattr == pytest.approx(theirs.mattr(MATTR_WINDOW), abs=1e-4)
    else:
        assert ours.mattr is None
        with pytest.raises(ValueError, match="Window size"):
            theirs.mattr(MATTR_WINDOW)


@pytest.mark.parametrize("text", ["", "123 456", "?!"])
def test_figures_are_null_where_lexicalrichness_raises(text):
    with pytest.raises(ZeroDivisionError):
        _ = LexicalRichness(text).ttr
    figures = asdict(measure(split_words(text)))
    assert figures == {"words": 0, "types": 0, "ttr": None, "cttr": None, "mattr": None, "mtld": None}


@pytest.mark.parametrize(
    ("text", "words", "types"),
    [
        ("Мир, труд, МИР!", 3, 2),
        ("שלום עולם، שלום", 3, 2),
        ("नमस्ते दुनिया।", 2, 2),
        ("我爱我家。", 4, 3),
        ("Café 😀 café", 2, 1),
        ("😀😀", 0, 0),
    ],
)
def test_words_in_other_scripts(text, words, types):
    figures = measure(split_words(text))
    assert (figures.words, figures.types) == (words, types)


def test_a_thread_counts_its_first_hundred_comments_once_each():
    threads = MemoryThreads()
    for number in [*range(100), 5, *range(100, 120)]:
        figures = threads.count(Item(id=number, text="x", thread_id="t"), ["same", f"own{number}"]).figures

    assert (figures.comments, figures.cttr) == (100, 101 / 20)
    assert threads.count(Item(id=1, text="x", thread_id="t", kind="article"), ["x"]) is None


def test_a_thread_remembers_its_words_through_a_long_silence():
    threads = MemoryThreads()
    threads.count(Item(id=1, text="x", thread_id="t"), ["one", "two"])
    for number in range(2_000):
        threads.count(Item(id=1, text="x", thread_id=number), ["other"])

    thread = threads.count(Item(id=2, text="x", thread_id="t"), ["two", "three"])
    assert (thread.types, thread.words) == (3, 4)
