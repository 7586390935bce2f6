"""Which encoding some bytes are in, of those that people's programs write."""

from collections.abc import Sequence

# The strictest come first: nearly any bytes are cp1252.
WESTERN = ("utf_16", "utf_8", "cp1252")
# cp1250 and the other Latin code pages are left out, as short cp1252 texts are taken for them.
LEGACY = ("cp1252", "cp1251", "cp932", "gb18030", "cp949")


def encoding_of(sample: bytes, candidates: Sequence[str] = WESTERN) -> str | None:
    """The Unicode encoding in which the bytes are valid, else the least garbling candidate."""
    from charset_normalizer import from_bytes

    ranked = [
        (0 if name.startswith("utf") else match.chaos, candidates.index(name))
        for match in from_bytes(sample, cp_isolation=list(candidates), threshold=10)
        for name in match.could_be_from_charset
    ]
    return candidates[min(ranked)[1]] if ranked else None
