"""Bytes as text."""

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def match_encoding(data: bytes) -> charset_normalizer.CharsetMatch | None:
    """The first that fits. A table is too unlike prose for the library's own ranking."""
    fits = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=10, enable_fallback=False
    )
    return min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
