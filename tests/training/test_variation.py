from random import Random

from tamis.training.variation import without_repeats

TEXTS = [f"Reader{n} likes road{n}. Bus{n} is late{n} again{n}. Vote{n} now{n}!" for n in range(20)]


def test_a_text_comes_whole_once_and_then_in_new_forms():
    drawn = list(without_repeats(TEXTS * 30, Random(0)))

    assert drawn[:20] == TEXTS
    assert len(set(drawn)) > 0.8 * len(drawn)
    for original, varied in zip(TEXTS * 30, drawn, strict=True):
        assert set(varied.split()) <= set(" ".join(TEXTS).split())
        assert set(varied.split()) & set(original.split())


def test_a_text_of_one_word_never_comes_out_empty():
    assert all(without_repeats(["no", "yes"] * 100, Random(0)))
