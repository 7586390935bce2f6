"""Which encoding some bytes are in, of those that people's programs write."""

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]  # The strictest first: nearly any bytes are cp1252.


def encoding_of(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
