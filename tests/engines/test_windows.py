"""Word by word, and from memory, a text must come out as the library tokenises it whole."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, pre_tokenizers

from tamis.core.shipped import DEFAULT_MODEL
from tamis.engines import tokens
from tamis.engines.windows import TOKENIZER, Cutter

ROOM = 4
PARTS = [
    "the",
    "Unbelievably",
    "don't",
    "[SEP]",
    "new york",
    "é",
    "\u0301",
    "ΟΔΟΣ",
    "漢字",
    "😀",
    "\x00",
    "\t",
]
TEXTS = st.lists(st.sampled_from([*PARTS, " ", " ", " "]) | st.text(max_size=3), max_size=30).map("".join)


def shipped():
    return Tokenizer.from_file(str(DEFAULT_MODEL / TOKENIZER))


def with_a_phrase():
    tokenizer = shipped()
    tokenizer.add_tokens(["new york"])
    return tokenizer


def keeping_spaces():
    tokenizer = shipped()
    tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "isolated")
    return tokenizer


@pytest.fixture(scope="module", params=[shipped, with_a_phrase, keeping_spaces])
def both(request):
    tokenizer = request.param()
    return tokenizer, Cutter(tokenizer, ROOM + 2, max_windows=1_000)


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_windows_hold_the_tokens_and_offsets_of_the_whole_text(both, text):
    tokenizer, cutter = both
    whole, cut = tokenizer.encode(text, add_special_tokens=False), cutter.cut([text])

    assert [token for ids in cut.ids for token in ids[1:-1]] == whole.ids
    assert all((ids[0], ids[-1]) == (101, 102) and len(ids) <= ROOM + 2 for ids in cut.ids)
    first = 0
    for ids, (start, _) in zip(cut.ids, cut.spans, strict=True):
        assert start == (whole.offsets[first][0] if first else 0)
        first += len(ids) - 2
    assert "".join(text[start:end] for start, end in cut.spans) == text


def test_a_full_memory_is_dropped_without_harm_to_other_callers(monkeypatch):
    monkeypatch.setattr(tokens, "_MEMORY_CHARACTERS", 100)
    tokenizer = shipped()
    cutter = Cutter(tokenizer, 160, max_windows=1)
    texts = [f"reader{number} has left comment {number}" for number in range(2_000)]

    with ThreadPoolExecutor(8) as callers:
        cuts = list(callers.map(lambda text: cutter.cut([text]), texts))

    assert [cut.ids[0].tolist() for cut in cuts] == [tokenizer.encode(text).ids for text in texts]
    assert len(cutter.tokenizer._known) < 100
