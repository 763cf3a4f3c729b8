"""The input that is accepted: its largest sizes, and the endings of tables."""

MAX_ITEMS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_CLASSES = 2_000  # of one question, with the parents
LONG_LIST = 50  # of more classes than these, most are taken to be rare or unused
MAX_QUESTIONS = 50
MAX_PIXELS = 250_000_000
MAX_CHANNELS = 64
MAX_PLANES = 5_000  # of one stack, over depth and time
MAX_UNPACKED_BYTES = 2_000_000_000  # of a compressed table, a folder's texts or one scan
MAX_JSON_BYTES = 250_000_000  # of a file that must be parsed whole, unlike JSON Lines


# These are here so that file pickers need not load a reader.
TEXT_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
REFERENCES = (".ris", ".nbib", ".ciw", ".bib", ".bibtex")
STATISTICS = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
PACKED = (".gz", ".bz2", ".xz", ".zip")
TABLE_SUFFIXES = frozenset(
    {*TEXT_TABLES, *SPREADSHEETS, *JSON, ".parquet", *REFERENCES, *STATISTICS, *PACKED}
)
