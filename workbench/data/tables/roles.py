"""Choosing a column's role from its name and cells."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from workbench.core.arrays import Floats
from workbench.data.tables.columns import Column, Scan, read_as
from workbench.data.tables.fingerprints import NO_VALUE
from workbench.data.tables.names import cell_key, words_of
from workbench.data.tables.options import Role
from workbench.data.tables.spelling import (
    LIMIT,
    Spelling,
    is_gap,
    read_date_number,
    read_dotted_clock,
    read_number,
)

MOST_CATEGORIES = 20_000
_IMAGE_PATH = re.compile(
    r"(?!\w+://).*\.(?:jpe?g|jfif|png|tiff?|webp|bmp|gif|p[gpbn]m|dcm|dicom|hei[cf]|czi|nd2|lif)(?:#\d+)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"(.*\d) ?((?:[^\W\d_]|[°/²³]){1,6})")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_REMARKS = {"comment", "comments", "note", "notes", "remark", "remarks"}
_DATE_WORDS = {"date", "datum", "fecha", "dob", "yyyymmdd"}
_EVENT_WORDS = set(
    words_of(
        "admission admitted at birth birthday born collected created dates day deadline due discharged "
        "enrolled measured modified observed on onset recorded sampled timestamp updated visit visited when"
    )
)
_RECENT_DAYS = range(36_526, 51_136)  # the years 2000 to 2039, as a spreadsheet counts days
_PROSE_WORDS = 6
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?![^\s,.'’])")
_PEOPLE = set(
    words_of(
        "address annotator author client contact customer employee full owner participant patient person "
        "respondent student subject user"
    )
)
_STUDIED = {"patient", "participant", "proband", "respondent", "subject"}
_CODE = re.compile(r"[^\W\d]*[- #]?\d[\w-]*(?:\.0)?")
_ID_WORDS = {"id", "uuid", "guid", "uid", "identifier", "barcode", "isbn", "doi", "accession", "mrn", "ssn"}
_ID_WORDS |= {"pmid", "pmcid", "issn", "orcid", "hash"}
_NUMBER_WORDS = {"number", "no", "nr", "num", "#", "code", "key", "ref", "index"}
_THINGS = set(
    words_of(
        "account case client customer employee hospital image invoice item object order participant "
        "patient phone record reference respondent ring row sample serial specimen student subject tag "
        "ticket transaction user"
    )
)
_INDEX_NAMES = {"index", "idx", "row", "rowname", "rownames", "#", "no", "nr"}
_FRAME_INDEX = re.compile(r"unnamed 0(?: \d)?|index level \d|level 0")
_MEASURES = set(
    words_of(
        "age amount area balance bytes concentration cost count cycle cycles date day days depth distance "
        "dose duration epoch frequency gdp height hour hours income length level mass minute minutes "
        "month months population pressure price quantity rank rating revenue salary sales score second "
        "seconds size speed temp temperature time timestamp total ts value volume wavelength week weeks "
        "weight width year years x y z t cm mm nm km kg mg ms ns ml hz usd eur jahr año année"
    )
)


def profile_column(scan: Scan, name: str, sample_size: int, is_first: bool, is_unnamed: bool) -> Column:
    """The column with the role that its cells suggest."""
    sample = scan.grid.sample(scan.position, sample_size)
    scan = replace(scan, spelling=_refine_spelling(name, sample, scan.spelling))
    present = [cell for cell in sample if not scan.spelling.is_missing(cell)]
    if not present:  # values may be too few to have been sampled
        present = [cell.strip() for _, cell in islice(scan.cells_at(~scan.missing()), sample_size)]
    if not present:
        return read_as(scan, name, Role.IGNORED, "It is empty.")
    if scan.spelling.corrected and _are_peoples_codes(name, present):
        return read_as(scan, name, Role.ID, "It says whom each row is about.")
    if _holds_values(present, scan.spelling):
        if scan.spelling.dates:
            return read_as(scan, name, Role.DATE, "It holds dates or times.")
        column = read_as(scan, name, Role.NUMBER, "It holds numbers.")
        assert column.values is not None
        values = column.values[~np.isnan(column.values)] if column.missing else column.values
        label = "unnamed 0" if is_unnamed and is_first else name
        reason = _why_numbers_are_ids(label, present, values, is_first)
        if scan.spelling.corrected and _are_day_numbers(name, column, bool(reason) and not is_first):
            return read_as(scan, name, Role.DATE, "It holds dates, as the numbers that a spreadsheet stores.")
        if reason:
            return read_as(scan, name, Role.ID, reason)
        if column.min == column.max:
            return replace(column, reason="It has the same value throughout, so it tells no rows apart.")
        if not _are_codes(present):
            return column
    scan = replace(scan, spelling=replace(scan.spelling, dates=False, dotted_clock=False, unit=""))
    return _profile_words(scan, name, present)


def _profile_words(scan: Scan, name: str, present: list[str]) -> Column:
    # Reading a column in the way that its sample suggests counts its values too, and mostly saves a pass.
    repeats = len(set(present)) <= len(present) / 2
    column = read_as(scan, name, Role.CATEGORY if repeats else Role.ID, "")
    if column.hashes is None:
        distinct = len(column.levels)
    else:
        distinct = int(np.count_nonzero(np.diff(np.sort(column.hashes[column.hashes != NO_VALUE])))) + 1
    rows = scan.grid.row_count
    role, reason = _role_of_words(name, present, rows, rows - column.missing, distinct)
    if are_image_paths(present):
        role, reason = Role.IMAGE, "It holds the paths of images."
    if repeats == (role is Role.CATEGORY):
        return replace(column, role=role, reason=reason)
    return read_as(scan, name, role, reason, column.cell_hashes())


def _refine_spelling(name: str, sample: list[str], spelling: Spelling) -> Spelling:
    """Learn from a sample whether the column holds dates, carries a unit, or uses a usual mark as a value."""
    present = (cell for cell in dict.fromkeys(sample) if not is_gap(cell) and not spelling.is_missing(cell))
    if not (cells := list(islice(present, 200))):
        return spelling
    if _DATE_WORDS.intersection(words_of(name)) and None not in map(read_date_number, cells):
        return replace(spelling, dates=True)
    numbers = [value for cell in cells if (value := read_number(cell, spelling.decimal)) is not None]
    if len(numbers) > 0.9 * len(cells) and not any("%" in cell for cell in cells):
        return spelling
    bare = [read_number(cell, spelling.decimal) for cell in cells if "%" not in cell]
    if any(cell.endswith("%") for cell in cells) and any(value and abs(value) > 1 for value in bare):
        return replace(spelling, unit="%")  # 80 beside 75% is 80%, so both stay in points
    dates = sum(spelling.read_time(cell) is not None for cell in cells)
    if sum(read_dotted_clock(cell) is not None for cell in cells) > max(dates, 0.9 * len(cells)):
        return replace(spelling, dates=True, dotted_clock=True)
    if dates > len(cells) / 2:
        return replace(spelling, dates=True)
    units = Counter(
        found[2]
        for cell in cells
        if (found := _WITH_UNIT.fullmatch(cell)) and read_number(found[1]) is not None
    )
    if len(units) == 1 and (units.total() > len(cells) / 2 or len(numbers) > len(cells) / 2 > 5):
        unit = next(iter(units))
        if len(unit) > 1 or any(cell.endswith(f" {unit}") for cell in cells):  # 12A is a code
            return replace(spelling, unit=unit)
    if "+" in cells:
        return replace(spelling, real_marks=("-", "--", "---", "−", "–"))
    if len(cells) >= 3 and all(cell.isalpha() and len(cell) <= 2 for cell in cells):
        pairs = sum(len(cell) == 2 for cell in cells)
        if pairs > len(cells) / 2 and not any(
            len(set(cell)) == 1 < len(cell) for cell in cells[: 3 * (len(cells) < 8)]
        ):
            return replace(spelling, real_marks=("na",))  # Namibia, North America or sodium
    return spelling


def _holds_values(present: list[str], spelling: Spelling) -> bool:
    """Whether these cells are numbers or dates, but for a few stray words."""
    unread = np.isnan(spelling.values(present))
    distinct = set(present)
    if spelling.corrected and 0 < sum(map(bool, map(LIMIT.match, distinct))) > len(distinct) - 2:
        return False  # bands, such as <18 and >=18
    odd = [cell for cell, failed in zip(present, unread, strict=True) if failed]
    strays = [cell for cell in odd if not is_gap(cell) and spelling.read(cell) is None]
    values = len(present) - len(odd)
    # Dates that cannot all be read are still no sentences.
    ratio = 2 if spelling.dates and spelling.corrected else 9
    if len(strays) <= values / ratio or (len(strays) == 1 and values >= 2):
        return values > 0
    # A measurement with a frequent remark such as "<LOD", unlike the levels 1, 2, 3 and "4+".
    kinds = len(set(map(cell_key, strays)))
    return kinds <= 5 and values > len(strays) / 2 and len(set(present)) - kinds >= max(8, 4 * kinds)


def _are_day_numbers(name: str, column: Column, is_running: bool) -> bool:
    """Ids that run on seldom start among these numbers, and mostly come first."""
    words = set(words_of(name))
    is_recent = all(int(end or 0) in _RECENT_DAYS for end in (column.min, column.max))
    is_id = named_as_id(name) or (words & (_NUMBER_WORDS | _THINGS) and not words & _EVENT_WORDS)
    return is_recent and not is_id and (is_running or bool(words & (_EVENT_WORDS | _DATE_WORDS)))


def _are_peoples_codes(name: str, present: list[str]) -> bool:
    """Such as 17 or P017 under `patient`. Two values may well say whether somebody is one."""
    is_named = " ".join(words_of(name)) in _STUDIED
    return is_named and len(set(present)) > 2 and all(map(_CODE.fullmatch, present))


def _are_codes(present: list[str]) -> bool:
    """Digits padded with zeros, such as postcodes. Two digits, as in months and hours, are still numbers."""
    padded = sum(len(cell) > 2 and cell[0] == "0" for cell in present)
    return padded > 0 and all(cell.isdigit() for cell in present)


def word_count(present: list[str]) -> float:
    """The mean number of words in a cell."""
    starts = [cell[:400] for cell in present]
    return sum(len(cell.split()) + len(_UNSPACED_SCRIPT.findall(cell)) / 2 for cell in starts) / len(starts)


def are_telling_names(name: str, present: list[str]) -> bool:
    """Names of several words, such as those of firms or products. People's are not to be learned from."""
    if named_as_id(name) or _PEOPLE.intersection(words_of(name)):
        return False
    words = [tuple(_WORD.findall(cell[:400])) for cell in present]
    return len(set(words)) >= 20 and sum(map(len, words)) >= 1.5 * len(words)


def are_image_paths(present: list[str]) -> bool:
    return sum(bool(_IMAGE_PATH.fullmatch(cell[:1000])) for cell in present) >= 0.8 * len(present)


def _role_of_words(name: str, present: list[str], rows: int, filled: int, distinct: int) -> tuple[Role, str]:
    """The role of a column that holds neither numbers nor dates, and why."""
    words = word_count(present)
    if named_as_id(name) and words < _PROSE_WORDS:
        return Role.ID, "Its name says that it identifies something."
    is_remark = bool(_REMARKS.intersection(words_of(name)))
    if filled < rows / 2 and (is_remark or (words >= 3 and distinct > filled / 10)):
        return Role.IGNORED, "It holds remarks on only some of the rows."
    if words >= _PROSE_WORDS and distinct > min(filled / 2, 50):
        return Role.TEXT, "It holds sentences."
    if distinct == 1:
        return Role.CATEGORY, "It has the same value throughout, so it tells no rows apart."
    if distinct <= min(filled / 2, MOST_CATEGORIES) or (distinct < filled and distinct <= 10):
        return Role.CATEGORY, f"It has {distinct:,} different values, which repeat."
    if distinct == filled > 0.9 * rows:
        return Role.ID, "Every row has a different name or code."
    return Role.IGNORED, "Its values repeat too seldom to be categories, and are too short to be text."


def named_as_id(name: str) -> bool:
    words = words_of(name)
    if not words:
        return False
    if words[-1] in _ID_WORDS or (words[0] in _ID_WORDS and not _MEASURES.intersection(words)):
        return True
    if len(words) == 1:
        return words[0].endswith("id") and words[0][:-2] in _THINGS
    return words[-1] in _NUMBER_WORDS and words[-2] in _THINGS and words[-2:] != ["sample", "index"]


def _why_numbers_are_ids(name: str, sample: list[str], values: Floats, is_first: bool) -> str | None:
    """The reason, if there is one. `values` has no gaps; `sample` holds some of them as written."""
    if not len(values) or values[0] % 1 or (values != np.floor(values)).any():
        return None
    if named_as_id(name):
        return "Its name says that it identifies something."
    words = words_of(name)
    if _FRAME_INDEX.fullmatch(" ".join(words)):  # it repeats where frames were put together
        return "It is a row index."
    if _MEASURES.intersection(words) or values.min() < 0:
        return None
    lengths = {len(cell) for cell in sample}
    if all(cell.isdigit() for cell in sample):
        distinct = len(set(sample)) > 0.9 * len(sample)
        if min(lengths) > 15:
            return "It holds long strings of digits."
        if distinct and max(lengths) > 2 and any(cell[0] == "0" and len(cell) > 1 for cell in sample):
            return "It holds codes with leading zeros, nearly all different."
        if (
            distinct
            and len(lengths) == 1
            and min(lengths) >= 11
            and not all(cell[-2:] == "00" for cell in sample)
        ):
            return "It holds long strings of digits, all of one length."
    count = len(values)
    steps = np.diff(np.sort(values))
    if count < 2 or steps.min() == 0:
        return None
    if " ".join(words) in _INDEX_NAMES and (words != ["no"] or steps.max() == 1 or is_first):
        return "It is a row index."
    if 1800 <= values.min() <= values.max() <= 2100:  # years
        return None
    in_order = bool((np.diff(values) > 0).all())
    if steps.max() == 1 and (count >= 20 or (is_first and in_order and count >= 4 and values[0] <= 1)):
        return "It is a running number."
    # So many measurements in so narrow a range would repeat a value: twenty ties are expected.
    if steps.min() == 1 and count**2 / (2 * steps.sum()) > 20 and np.median(steps) < 20:
        return "It is a running number with gaps."
    return None
