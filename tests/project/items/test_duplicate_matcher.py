"""Which references are one work, which are two, and which go to the person."""

import csv

import pytest

from tests.made_papers import papers, relisted
from workbench.data.tables.mapping import reference_fields
from workbench.items.duplicates.matcher import find_duplicates

TITLE = "Effect of β-blockers on haemoglobin in older women: a randomised trial"
PAPER = {
    "title": TITLE,
    "authors": "Müller, Anna; de la Cruz, José; Wu, Li",
    "year": "2011",
    "journal": "Journal of the National Cancer Institute",
    "volume": "103",
    "issue": "4",
    "pages": "1123-1129",
    "doi": "",
}
ABSTRACT = {"pages": "S12", "issue": "Suppl 1", "doi": "10.1000/supplement"}


def found_in(rows):
    columns = reference_fields(rows[0])
    return find_duplicates({field: [row[name] for row in rows] for field, name in columns.items()})


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            {},
            {"authors": "Muller A, Cruz JD, Wu L.", "journal": "J Natl Cancer Inst", "pages": "1123-9"},
            "one",
        ),
        ({}, {"title": "EFFECT OF BETA BLOCKERS ON HEMOGLOBIN IN OLDER WOMEN - A RANDOMIZED TRIAL"}, "one"),
        ({}, {"title": f"[{TITLE}]. [German]", "pages": "", "year": "2011 Feb"}, "one"),
        ({}, {"title": f"{TITLE}.[Erratum appears in J Natl Cancer Inst. 2012;104(1):9]"}, "one"),
        ({}, {"title": "Wirkung von Betablockern bei älteren Frauen"}, "one"),
        ({}, {"title": TITLE.partition(":")[0], "authors": "Müller, A. et al."}, "one"),
        ({}, {"year": "2010", "volume": "", "issue": "", "pages": ""}, "one"),
        ({"pages": "11-20"}, {"pages": "Nov-20"}, "one"),
        ({"doi": "10.1000/AB"}, {"doi": "https://doi.org/10.1000/ab.", "pages": "", "journal": ""}, "one"),
        ({}, {"year": "2009", "volume": "101", "pages": "S12"}, "two"),
        ({}, {"title": f"Erratum: {TITLE}", "issue": "9", "pages": "2001"}, "two"),
        ({}, {"title": f"Re: {TITLE}", "authors": "Stone, P.", "pages": "1130"}, "two"),
        ({"title": f"{TITLE}. Part I"}, {"title": f"{TITLE}. Part II", "pages": "1130-1138"}, "two"),
        (ABSTRACT, ABSTRACT | {"title": "Falls after a stroke", "authors": "Stone, P."}, "two"),
        ({"title": "Editorial"}, {"title": "Editorial", "issue": "5", "pages": "1300"}, "two"),
        (ABSTRACT, ABSTRACT | {"title": TITLE.replace("women", "men")}, "doubtful"),
        (ABSTRACT, ABSTRACT | {"title": f"{TITLE}: authors' reply"}, "doubtful"),
        (ABSTRACT, ABSTRACT | {"authors": "Stone, P."}, "doubtful"),
        ({"doi": "10.1000/a"}, {"doi": "10.1000/a.pub2"}, "doubtful"),
        ({}, {"journal": "Stroke", "volume": "42", "pages": "e505"}, "doubtful"),
    ],
)
def test_the_ways_in_which_records_differ(first, second, expected):
    for rows in ([PAPER | first, PAPER | second], [PAPER | second, PAPER | first]):
        works, doubts = found_in(rows)
        assert ("one" if works else "doubtful" if doubts else "two") == expected


def test_a_record_that_fits_two_works_does_not_tie_them_together():
    bare = PAPER | {"volume": "", "issue": "", "pages": ""}
    works, doubts = found_in([PAPER, PAPER | ABSTRACT, bare])
    assert works in ([[0, 2]], [[1, 2]]) and len(doubts) == 1


def test_every_relisted_paper_is_found_and_nothing_else():
    rows = papers(600)
    assert found_in(rows + list(map(relisted, rows[:200]))) == ([[at, 600 + at] for at in range(200)], [])


@pytest.mark.parametrize(("name", "peer_found", "peer_wrong"), [("stroke", 312, 0), ("haematology", 120, 1)])
def test_as_many_are_found_as_by_bib_dedupe(public_data, name, peer_found, peer_wrong):
    with (public_data / "duplicates" / f"{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    works, _ = found_in(rows)
    wrong = sum(len({rows[at]["same_as"] for at in work}) - 1 for work in works)
    assert wrong <= peer_wrong and sum(len(work) - 1 for work in works) - wrong >= peer_found
