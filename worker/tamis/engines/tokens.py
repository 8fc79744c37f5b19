"""Tokenises texts word by word, and remembers the words: most of a comment's have been seen before."""

from array import array
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain, filterfalse

from tokenizers import Tokenizer, normalizers, pre_tokenizers

ID_BYTES = 8
# Room for about 120,000 words of English, which take 20 MB.
_MEMORY_CHARACTERS = 2_000_000
_CHARACTERS_AN_ENTRY = 8


def packed(ids: Iterable[int]) -> bytes:
    """Bytes join and slice far faster than lists, and numpy reads them in place."""
    return array("q", ids).tobytes()


class WordTokenizer:
    """Gives exactly the tokens that `tokenizer` gives for the whole text. Calls may overlap."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._by_word = _stops_at_spaces(tokenizer)
        self.forget()

    def forget(self) -> None:
        # Replaced and not cleared, since a call may be reading it.
        self._known: dict[str, bytes] = {}
        self._characters = 0

    def encode(self, texts: Sequence[str]) -> list[tuple[list[str], list[bytes]]]:
        """Each text's words, and each word's packed ids."""
        if self._characters > _MEMORY_CHARACTERS:
            self.forget()
        known = self._known
        split = [text.split(" ") if self._by_word else [text] for text in texts]
        if new := list(set(filterfalse(known.__contains__, chain.from_iterable(split)))):
            encodings = self._tokenizer.encode_batch_fast(new, add_special_tokens=False)
            known.update(zip(new, [packed(encoding.ids) for encoding in encodings], strict=True))
            self._characters += sum(map(len, new)) + _CHARACTERS_AN_ENTRY * len(new)
        return [(words, list(map(known.__getitem__, words))) for words in split]

    def places(self, words: list[str], ids: list[bytes], tokens: Iterable[int]) -> dict[int, int]:
        """The character at which each of these tokens of a text starts."""

        @cache
        def offsets(word: int) -> list[tuple[int, int]]:
            return list(self._tokenizer.encode(words[word], add_special_tokens=False).offsets)

        bytes_before = list(accumulate(map(len, ids), initial=0))
        letters_before = list(accumulate(map(len, words), initial=0))
        places = {}
        for token in tokens:
            word = bisect(bytes_before, token * ID_BYTES) - 1
            within, _ = offsets(word)[token - bytes_before[word] // ID_BYTES]
            places[token] = letters_before[word] + word + within
        return places


def _stops_at_spaces(tokenizer: Tokenizer) -> bool:
    """BERT's tokenizer never looks past a space. To any other, a whole text is one word."""
    return (
        isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )
