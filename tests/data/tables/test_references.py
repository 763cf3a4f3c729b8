"""Exports of references, as the databases write them."""

import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.data.tables.migration import FIRST_CELLS

RIS = """Provider: A publisher
Content: text/plain

1.
TY  - JOUR
T1  - Gulls, and "terns"
A1  - Oak, A.
A1  - Elm, B.
Y1  - 2019/05/01/
N2  - They fly
over the sea.
N2  - They also swim.
JF  - Seabirds
KW  - gull
KW  - tern
DO  - https://doi.org/10.1000/xyz.1
ER  -

2.
TY  - BOOK
TI  - Owls
ER  -
"""
PUBMED = """
PMID- 31000001
OWN - NLM
DP  - 2019 May 1
TI  - Gulls, and
      "terns"
LID - S0140-6736(19)1 [pii]
LID - 10.1000/xyz.1 [doi]
AB  - They fly over the sea. They
      also swim.
FAU - Oak, A.
AU  - Oak A
AD  - A place
      by the sea.
FAU - Elm, B.
JT  - Seabirds
OT  - gull
OT  - tern

PMID- 31000002
BTI - Owls
"""
TAGGED = """\ufeffFN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Oak, A.
   Elm, B.
TI Gulls, and
   "terns"
SO Seabirds
DE gull;
   tern
AB They fly over the sea. They also swim.
CR Ash C, 2001, BIRDS
   Fir D, 2002, BIRDS
PY 2019
DI 10.1000/xyz.1
ER

PT B
TI Owls
ER

EF"""
BIBTEX = """% mine
@string{birds = "Seabirds"}
@ARTICLE{oak,
  Title = {{G}ulls, and "terns"},
  author = {Oak, A. and Elm, B.},
  abstract = {They fly over the sea.
    They also swim.},
  journal = birds, year = 2019, keywords = {gull}, keywords = {tern},
  doi = {10.1000/xyz.1},
}
@book{oak, title = "Owls"}
"""
TABBED = (
    "PT\tAU\tTI\tSO\tDE\tAB\tPY\tDI\n"
    'J\tOak, A.; Elm, B.\tGulls, and "terns"\tSeabirds\tgull; tern\tThey fly over the sea. They also swim.'
    "\t2019\t10.1000/xyz.1\t\nB\t\tOwls\t\t\t\t\t\t\n"
)
FIRST = ['Gulls, and "terns"', "They fly over the sea. They also swim.", "Oak, A.; Elm, B.", "2019"]
FIRST += ["Seabirds", "gull; tern", "10.1000/xyz.1"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (RIS, ".ris"),
        (RIS.replace("  -", " -"), ".txt"),
        (RIS.replace("N2  - ", "N2\xa0\xa0–\xa0"), ".ris"),
        (PUBMED, ".nbib"),
        (PUBMED, ".txt"),
        (TAGGED, ".txt"),
        (TAGGED, ".ciw"),
        (TABBED, ".txt"),
        (BIBTEX, ".bib"),
        (BIBTEX, ".txt"),
    ],
)
def test_every_database_gives_the_same_columns(read, text, suffix, ending):
    table = read(text.replace("\n", ending), suffix)
    assert table.cells("title") == [FIRST[0], "Owls"]
    assert table.row(0)[:7] == FIRST
    assert [c.name for c in table.columns if c.role not in (Role.ID, Role.IGNORED)] == ["title", "abstract"]
    assert len(table.warnings) == 1 and "without an abstract: 1" in table.warnings[0]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"M{\"u}ller, \'{E}mile, Pe\~na, \c{C}a\u{g}, Dvo\v{r}\'{a}k", "Müller, Émile, Peña, Çağ, Dvořák"),
        (r"S{\o}ren Wei{\ss} and Garc\'{\i}a, Mart{\'\i}n", "Søren Weiß and García, Martín"),
        (r"50% of R&D \& 5\% of \textit{Larus} in {DNA}", "50% of R&D & 5% of Larus in DNA"),
        (r"TNF-$\alpha$ costs $5 or $6, ~3 a_b", "TNF-α costs $5 or $6, ~3 a_b"),
    ],
)
def test_latex_becomes_text(read, written, plain):
    assert read(f"@misc{{a,\n title = {{{written}}}\n}}\n", ".bib").cells("title") == [plain]


def test_a_broken_entry_is_not_lost_in_silence(read):
    table = read("@misc{a, title = {One}}\n@misc{b, title = {Two\n@misc{c, title = {Three}}\n", ".bib")
    assert table.cells("title") == ["One", "Three"] and "Left out: the entry on line 2" in table.warnings[0]


def test_every_tag_is_kept(read):
    fields = read(RIS, ".ris").original(0)
    assert fields[:4] == [("TY", "JOUR"), ("T1", FIRST[0]), ("A1", "Oak, A."), ("A1", "Elm, B.")]
    assert ("N2", "They fly\nover the sea.") in fields
    assert ("AD", "A place\nby the sea.") in read(PUBMED, ".nbib").original(0)
    assert ("CR", "Ash C, 2001, BIRDS\nFir D, 2002, BIRDS") in read(TAGGED, ".txt").original(0)


def test_a_record_without_its_end_keeps_its_own_abstract(read):
    table = read("TY  - JOUR\nTI  - One\n\nTY  - JOUR\nTI  - Two\nAB  - About two", ".ris")
    assert (table.cells("title"), table.cells("abstract")) == (["One", "Two"], ["", "About two"])
    assert (table.line_of(1), "lines 1 and 4 has no end" in table.warnings[0]) == (4, True)


def test_a_record_without_its_start_is_not_lost_in_silence(read):
    table = read("TY  - JOUR\nTI  - One\nER  - \n\nTI  - Two\nER  - \n", ".ris")
    assert table.cells("title") == ["One"] and "Left out: the reference on line 5" in table.warnings[0]


def test_screening_decisions_leave_the_notes_for_a_column_of_their_own(read):
    notes = ["ASReview_relevant", "ASReview_irrelevant", "ASReview_not_seen"]
    notes += ['RAYYAN-INCLUSION: {"A"=>"Included"}', 'RAYYAN-INCLUSION: {"A"=>"Included", "B"=>"Excluded"}']
    table = read(
        "".join(f"TY  - JOUR\nTI  - T\nN1  - Cited\nN1  - {note}\nER  - \n" for note in notes), ".ris"
    )
    assert (table.cells("included"), set(table.cells("notes"))) == (["1", "0", "", "1", ""], {"Cited"})


def test_a_released_project_still_has_a_row_for_each_line(read):
    assert read("TY  - JOUR\nTI  - One\nAB  - Two\nER  - \n", ".ris", cells=FIRST_CELLS).row_count == 3


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("%0 Journal Article\n%T Gulls\n", "EndNote"),
        ("1. Seabirds. 2019.\n\nGulls.\n\nPMID: 31000001\n", "PubMed's text for reading"),
        ('<?xml version="1.0"?>\n<xml><records/></xml>', "XML"),
        ("% notes\n@RELATION birds\n\n@ATTRIBUTE mass numeric\n@data\n1\n", "ARFF"),
    ],
)
def test_other_formats_are_refused_by_name_under_any_ending(read, text, name):
    with pytest.raises(WorkbenchError, match=name):
        read(text, ".txt")
