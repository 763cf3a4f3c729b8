"""Unpacking a file and choosing its reader, or refusing its format by name.

Its content decides, since many an .xls is really text.
"""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from workbench.core.errors import WorkbenchError, listing
from workbench.core.files import first_bytes
from workbench.core.limits import JSON, MAX_UNPACKED_BYTES, PACKED, TABLE_SUFFIXES
from workbench.core.progress import Progress
from workbench.data.tables.encodings import find_encoding, telling_bytes
from workbench.data.tables.formats.delimited import (
    find_padding,
    find_separator,
    holds_texts,
    open_delimited,
    open_lines,
    without_padding,
)
from workbench.data.tables.formats.records import (
    STATISTICS_BY_SUFFIX,
    STATISTICS_FORMATS,
    json_format,
    open_json,
    open_parquet,
    open_statistics,
    statistics_format,
)
from workbench.data.tables.formats.references import (
    REFERENCE_FORMATS,
    late_references,
    open_references,
    reference_format,
)
from workbench.data.tables.formats.source import RowSource, UnreadFormat, first_lines
from workbench.data.tables.options import WHOLE_LINES, Layout, TableOptions

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
_AS_CSV = "Save it as CSV or xlsx."
_AS_RIS = "Export the references as RIS."
_AS_TEXT = "Save its table as CSV, or each text as a .txt file in one folder."
_UNPACK = "Unpack it first."
# What it is, the remedy, its endings, and how its bytes begin.
_FORMATS: tuple[tuple[str, str, str, bytes | None], ...] = (
    ("a Weka ARFF file", _AS_CSV, ".arff .xrff", None),
    ("an EndNote file", _AS_RIS, ".enw .enl .enlx", None),
    ("a PDF document", _AS_TEXT, ".pdf", rb"%PDF-"),
    ("a word processor's document", _AS_TEXT, ".doc .docx .odt .rtf .pages", None),
    ("a presentation", _AS_TEXT, ".ppt .pptx .odp", None),
    ("an Apple Numbers file", _AS_CSV, ".numbers", None),
    ("an R data file", "Save it with write.csv.", ".rds .rda .rdata", rb"RD[XA][23]\n"),
    ("a MATLAB file", "Save it with writetable.", ".mat", rb"MATLAB \d\.\d MAT-file"),
    ("an HDF5 or NetCDF file", _AS_CSV, ".h5 .hdf5 .h5ad .nc", rb"\x89HDF|CDF[\x01\x02]"),
    ("a NumPy file", "Give it as the embeddings of a table, or save it as CSV.", ".npy .npz", rb"\x93NUMPY"),
    ("a Python pickle", "Save it as CSV or Parquet.", ".pkl .pickle", None),
    ("an Arrow or Feather file", "Save it as Parquet.", ".feather .arrow", rb"ARROW1\x00"),
    ("a database", "Export its table as CSV.", ".sqlite .mdb .accdb .dbf .ddb .tdb", rb"SQLite format 3\x00"),
    ("a JMP, Minitab, jamovi or JASP file", _AS_CSV, ".jmp .mtw .mpx .omv .jasp", None),
    ("a flow cytometry (FCS) file", _AS_CSV, ".fcs", rb"FCS\d\.\d {4}"),
    ("a file of sequences", "Make a table with a row for each.", ".fasta .fa .fastq .fq", None),
    ("a CoNLL file", "Save one text on each line.", ".conll .conllu", None),
    ("a LIBSVM file", _AS_CSV, ".libsvm .svmlight", None),
    ("a YAML file", "Save it as CSV or JSON.", ".yaml .yml", None),
    ("a mailbox or an email", _AS_TEXT, ".mbox .eml .msg .pst", None),
    ("a sound or a video", "Give a table, texts or images.", ".wav .mp3 .flac .mp4 .mov .avi .mkv", None),
    ("a 7-Zip, RAR or tar archive", _UNPACK, ".7z .rar .tar", rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \x00]"),
    ("packed with Zstandard", _UNPACK, ".zst", rb"\x28\xb5\x2f\xfd"),
)
# The same under any name, known by a line near the top.
_TEXTS = (
    ("a Weka ARFF file", _AS_CSV, r"(?i)^@relation\s.*\n(?:[ \t]*(?:%.*)?\n)*[ \t]*@attribute\s"),
    ("an EndNote file", _AS_RIS, r"^%0 .+\n%[A-Z] "),
    ("a RefWorks file", _AS_RIS, r"^RT [A-Z][a-z]+.*\n(?:SR|ID|A1|T1) "),
    ("Scopus's plain text", _AS_RIS, r"\AScopus\nEXPORT DATE"),
    ("PubMed's text for reading", 'Save it in the format "PubMed".', r"\A1[.:] (?s:.*?)\bPMID: \d+"),
    ("a LIBSVM file", _AS_CSV, r"\A(?:[-+]?[\d.]+(?: \d+:[-+\d.e]+){2,} ?\n){2}"),
    ("an XML file", "Export references as RIS, and a table as CSV or xlsx.", r"\A\s*<\?xml"),
)
_STREAMS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DOCUMENT_PARTS = {"[content_types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_BLOCK = 1 << 22


def recognise(path: Path, options: TableOptions, progress: Progress) -> Layout:
    """The file's format, and for text its encoding and separator."""
    _refuse_other_formats(path, first_bytes(path, 512))
    if layout := binary_layout(path, options):
        return layout
    if kind := STATISTICS_BY_SUFFIX.get(path.suffix.lower()):
        return Layout(format=kind, encoding=options.encoding)
    separator, corrected = options.separator, options.cells.corrected
    encoding = options.encoding or find_encoding(telling_bytes(path, progress), corrected)
    if path.suffix.lower() in JSON:
        return Layout(format=json_format(path, encoding), encoding=encoding)
    head = first_lines(path, encoding)
    if separator is None:
        if kind := reference_format(path, head) or (late_references(path, head) if corrected else None):
            return Layout(format=kind, encoding=encoding)
        _refuse_other_texts(path, head)
        if _JSON_START.match("".join(head[:5])):
            return Layout(format=json_format(path, encoding), encoding=encoding)
    if separator == WHOLE_LINES or (separator is None and holds_texts(path, head)):
        return Layout(format="lines", encoding=encoding, separator=WHOLE_LINES, header=options.header)
    padding = find_padding(head, separator)
    separator = separator or find_separator([without_padding(line, padding) for line in head], path.name)
    return Layout(format="delimited", encoding=encoding, separator=separator, padding=padding)


def binary_layout(path: Path, options: TableOptions) -> Layout | None:
    """For the formats that are known by their first bytes."""
    start = first_bytes(path, 512)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Layout(format="workbook", sheet=options.sheet)
    if (start and path.suffix.lower() == ".parquet") or start.startswith(b"PAR1\x15"):
        return Layout(format="parquet")
    kind = statistics_format(start)
    return Layout(format=kind, encoding=options.encoding) if kind else None


def open_rows(path: Path, layout: Layout, options: TableOptions, progress: Progress) -> RowSource:
    match layout.format:
        case "delimited":
            return open_delimited(path, layout, progress)
        case "lines":
            return open_lines(path, layout, progress)
        case "json" | "json lines":
            return open_json(path, layout, options, progress)
        case "parquet":
            return open_parquet(path, options, progress)
        case "workbook":
            from workbench.data.tables.formats.workbooks import open_workbook

            return open_workbook(path, layout, options, progress)
        case kind if kind in REFERENCE_FORMATS:
            return open_references(path, layout, options.cells.corrected, progress)
        case kind if kind in STATISTICS_FORMATS:
            return open_statistics(path, layout, options, progress)
    raise WorkbenchError(f"The stored decisions for reading {path.name} are damaged.")


def _refuse_other_formats(path: Path, start: bytes) -> None:
    for name, remedy, suffixes, signature in _FORMATS:
        if path.suffix.lower() in suffixes.split() or (signature and re.match(signature, start, re.DOTALL)):
            raise _refusal(path, name, remedy)


def _refuse_other_texts(path: Path, head: list[str]) -> None:
    start = "".join(head[:150])[:20_000]
    for name, remedy, pattern in _TEXTS:
        if re.search(pattern, start, re.MULTILINE):
            raise _refusal(path, name, remedy)


def _refusal(path: Path, name: str, remedy: str) -> UnreadFormat:
    return UnreadFormat(f"{path.name} is {name}, which the workbench does not read. {remedy}")


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[Path]:
    """The file itself, or a temporary copy of the table in it."""
    with path.open("rb") as raw, ExitStack() as stack:
        try:
            if packed := _contents(path, raw):
                stream, name = stack.enter_context(packed[0]), packed[1]
                plain = Path(stack.enter_context(tempfile.TemporaryDirectory()), name)
                with plain.open("wb") as out:
                    while block := stream.read(_BLOCK):
                        progress("Unpacking", raw.tell(), path.stat().st_size)
                        _check_size(out.tell() + len(block), path)
                        out.write(block)
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise UnreadFormat(f"{path.name} is damaged or was cut short. Fetch or pack it again.") from error
        yield plain if packed else path


def _contents(path: Path, raw: IO[bytes]) -> tuple[IO[bytes], str] | None:
    start = raw.read(10)
    for signature, opener in _STREAMS.items():
        if re.match(signature, start):
            _refuse_other_formats(path, b"")
            if opener is gzip.open:
                _check_size(_stated_size(raw), path)
            raw.seek(0)
            return opener(raw), path.stem if path.suffix.lower() in PACKED else path.name
    if start.startswith(b"PK\x03\x04") and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(raw)):
        archive = zipfile.ZipFile(raw)
        if _DOCUMENT_PARTS.isdisjoint(map(str.lower, archive.namelist())):
            _refuse_other_formats(path, b"")
            return _only_table(archive, path)
    return None


def _stated_size(raw: IO[bytes]) -> int:
    """Gzip ends with the size, modulo 2³². A file that was cut short ends with anything."""
    packed = raw.seek(-4, 2)
    stated = int.from_bytes(raw.read(4), "little")
    return stated if stated <= 1032 * packed else 0  # deflate's highest ratio


def _only_table(archive: zipfile.ZipFile, path: Path) -> tuple[IO[bytes], str]:
    files = [
        entry
        for entry in archive.infolist()
        if not entry.is_dir() and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", entry.filename)
    ]
    suffix = PurePosixPath(files[0].filename).suffix.lower() if len(files) == 1 else ""
    if suffix not in TABLE_SUFFIXES or suffix in PACKED:
        names = listing([entry.filename for entry in files], 3) or "nothing"
        raise UnreadFormat(
            f"{path.name} is a zip archive of {names}. "
            "Unpack it first, and then choose the folder or the table."
        )
    _check_size(files[0].file_size, path)
    try:
        return archive.open(files[0]), path.stem + suffix
    except RuntimeError as error:
        raise UnreadFormat(f"{path.name} has a password or a rare compression. Unpack it first.") from error


def _check_size(size: int, path: Path) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UnreadFormat(
            f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB, which is the limit, or is "
            "damaged. Unpack it first."
        )
