import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.core.normalise import normalise
from tamis.core.prepare import prepare
from tamis.core.records import MAX_TEXT_CHARACTERS
from tamis.files.rows import read_rows

PLAIN = 'She said "it\'s a copy of the old peace plan" - and I agree.'
CYRILLIC = str.maketrans("aceopxyiS", "асеорхуіЅ")


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("She said “it’s a copy of the old peace plan”—and I agree.", []),
        ('  She  said\n"it`s a copy of the\u00a0old\tpeace plan" -- and I agree.\r\n', []),
        (
            "<p>She said &quot;it&#39;s a <b>co</b>py of the<br/>old peace plan&quot; "
            "&ndash; and I agree.</p>",
            [],
        ),
        ('> She **said** "it\'s a [copy](https://example.org/a) of the *old* peace plan" - and I agree.', []),
        (PLAIN.translate(CYRILLIC), ["look_alike"]),
        (PLAIN.replace("copy", "𝐜𝐨𝐩𝐲").replace("old", "ｏｌｄ"), ["look_alike"]),
        ("\u200b".join(PLAIN), ["invisible"]),
        (PLAIN.replace("peace", "pe\u00ada\U000e0041c\u2060e"), ["invisible"]),
        ("\u200d".join(PLAIN.translate(CYRILLIC)), ["invisible", "look_alike"]),
    ],
)
def test_formatting_and_disguises_come_off(text, folded):
    assert normalise(text) == (PLAIN, folded)


@pytest.mark.parametrize(
    "text",
    [
        "<you are an idiot> and 2 < 3 > 1",
        "<a total idiot>",
        "f**k this sh*t, 2*3*4",
        "Он сказал, что это хорошо.",
        "Ο καιρός είναι καλός",
        "Déjà vu, naïve Łukasz, Kırşehir, blåbærsyltetøy",
        "He ended with дякую and left",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert normalise(text) == (text, [])


@pytest.mark.parametrize("text", ["I ❤️ you", "I❤️you 👨‍👩‍👧", "\ufeffHello", "می\u200cخواهم"])
def test_joiners_in_emoji_and_other_scripts_are_no_disguise(text):
    assert normalise(text).folded == []


MARKUP = st.sampled_from(
    ["<", ">", "<b>", "</p>", "&#", "&#x", ";", "1", "*", "`", "[", "](", "http://", "\n", "а"]
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(st.text(st.characters(), max_size=6) | MARKUP, max_size=25).map("".join))
def test_any_text_is_prepared(text):
    prepared = prepare(text)

    assert prepared.text == " ".join(prepared.text.split())
    assert prepared.text.encode().decode() == prepared.text
    assert (prepared.language is None) == (not prepared.words)


@pytest.mark.parametrize(
    "unit", ["a", "<a ", "<a b=", "[", "[a](/", "*a ", "&#1", "&", "\u0301\u0316", "> ", "\n", "ﷺ"]
)
def test_the_longest_text_allowed_is_prepared_whatever_it_repeats(unit):
    prepared = prepare("start " + unit * (MAX_TEXT_CHARACTERS // len(unit)))
    assert prepared.words[0] == "start"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("lol nah bruh", "en"),
        ("ur so dumb smh", "en"),
        ("Ik vind dit een heel slecht plan van de regering.", "nl"),
        ("Esto es una vergüenza para todo el país.", "es"),
        ("זה רעיון רע מאוד", "he"),
        ("👍👍", None),
    ],
)
def test_language(text, language):
    assert prepare(text).language == language


def test_real_english_comments_are_not_called_foreign(shared_data):
    rows = [row for path in (shared_data / "stream").iterdir() for row in read_rows(path)]
    foreign = sum(prepare(row.fields["text"]).language != "en" for row in rows)

    assert len(rows) == 20_653
    assert foreign < 0.01 * len(rows)
