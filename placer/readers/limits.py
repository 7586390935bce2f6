"""The most that placer reads. Each limit lies well above what real files need."""

MIB = 1 << 20

LINE_BYTES = 4 * MIB  # One line of a table or of JSON lines.
COLUMNS = 2_000
DOCUMENT_BYTES = 512 * MIB  # A file that must be held whole: JSON, CAR, a workbook's contents.
SHEET_CELLS = 50_000_000  # The rectangle from a sheet's first cell to its last.
ARCHIVE_MEMBERS = 2_000_000
FOLDER_DEPTH = 100  # Within an archive.
EXPANSION = 200  # Unpacked bytes per packed byte. Text gives about 10, a bomb 1,000 or more.
EXPANSION_FREE_BYTES = 64 * MIB  # Anything may unpack to this much.

BATCH_ROWS = 250_000
BLOCK_BYTES = 16 * MIB
