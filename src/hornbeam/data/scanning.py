"""Counting what could make two readers of delimited text disagree."""

import numpy as np

from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import Array

_NEWLINE, _RETURN, _QUOTE, _PLUS, _ZERO, _NINE = b'\n\r"+09'


@inline
def _is_edge(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == _NEWLINE) | (byte == _RETURN) | (byte == _QUOTE)


@kernel
def count_marks(text: Array, separator: int, counts: Array) -> None:
    """Count in all but the first and last byte: separators, empty lines, words that begin as 007 or +44 does, lone
    returns, quotes, and quotes that neither open nor close a cell if the text begins outside one, and if inside.
    """
    separators = gaps = codes = returns = quotes = np.uint32(0)  # narrow and without branches, so that it vectorises
    for at in range(len(text) - 2):
        before, byte, after = text[at], text[at + 1], text[at + 2]
        is_code = (byte == _PLUS) | (byte == _ZERO) & (after >= _ZERO) & (after <= _NINE)
        separators = np.uint32(separators + (byte == np.uint8(separator)))
        gaps = np.uint32(gaps + ((before == _NEWLINE) & ((byte == _NEWLINE) | (byte == _RETURN))))
        codes = np.uint32(codes + (is_code & ((before <= _QUOTE) | (before == np.uint8(separator)))))
        returns = np.uint32(returns + ((byte == _RETURN) & (after != _NEWLINE)))
        quotes = np.uint32(quotes + (byte == _QUOTE))
    counts[0], counts[1], counts[2], counts[3], counts[4] = separators, gaps, codes, returns, quotes
    inside = 0
    for at in range(len(text) - 2 if quotes else 0):
        if text[at + 1] == _QUOTE:
            counts[5 + inside] += not _is_edge(text[at], separator)
            counts[6 - inside] += not _is_edge(text[at + 2], separator)
            inside ^= 1
