"""The same made-up studies, as each database exports them."""

import csv


def study(n):
    return {
        "title": f"A study of the {n}th kind of {'gull' if n % 5 == 0 else 'owl'}",
        "abstract": f"We watched {n} birds for a very long time, and counted them.",
        "authors": "Oak, A.; Elm, B.",
        "year": str(1990 + n % 30),
        "journal": "Seabirds",
        "volume": str(10 + n),
        "issue": "3",
        "pages": "45-52",
        "doi": f"10.5555/bird.{n}",
    }


_TABLES = {
    "Scopus": "Authors=Oak A., Elm B.|Title={title}|Year={year}|Source title={journal}|Volume={volume}|"
    "Issue={issue}|Page start=45|Page end=52|Cited by=7|DOI={doi}|Abstract={abstract}|Source=Scopus|"
    "EID=2-s2.0-{n}",
    "PubMed": "PMID=310000{n}|Title={title}|Authors=Oak A, Elm B.|"
    "Citation={journal}. {year} May 1;{volume}({issue}):{pages}. doi: {doi}. Epub 1989 Jan 3.|"
    "First Author=Oak A|Journal/Book={journal}|Publication Year={year}|Create Date=2020/01/02|DOI={doi}",
    "Embase": "Title={title}|Author Names=Oak A., Elm B.|Source title={journal}|Publication Year={year}|"
    "Volume={volume}|Issue={issue}|First Page=45|Last Page=52|Abstract={abstract}|Medline PMID=|DOI={doi}",
    "Cochrane": "CENTRAL ID=CN-0{n}|Author(s)=Oak, A; Elm, B|Title={title}|Source={journal}|Year={year}|"
    "Volume={volume}|Abstract={abstract}|Issue={issue}|Pages={pages}|DOI={doi}",
    "Zotero": "Key=AB{n}|Item Type=journalArticle|Publication Year={year}|Author={authors}|Title={title}|"
    "Publication Title={journal}|DOI={doi}|Abstract Note={abstract}|Date Added=2024-01-02 10:00:00|"
    "Pages={pages}|Issue={issue}|Volume={volume}|Number=",
    "Rayyan": "key=rayyan-{n}|title={title}|year={year}|month=5|day=1|journal={journal}|volume={volume}|"
    "issue={issue}|pages={pages}|authors=Oak, A. and Elm, B.|abstract={abstract}|notes=|"
    "doi=https://doi.org/{doi}",
}
_TEXTS = {
    "RIS": "TY  - JOUR\nTI  - {title}\nAU  - Oak, A.\nAU  - Elm, B.\nPY  - {year}\nJF  - {journal}\n"
    "VL  - {volume}\nIS  - {issue}\nSP  - 45\nEP  - 52\nAB  - {abstract}\n"
    "SN  - 1234-5678\nDO  - {doi}\nER  - \n",
    "BibTeX": "@article{{oak,\n  title = {{{title}}},\n  author = {{Oak, A. and Elm, B.}},\n"
    "  year = {year},\n"
    '  journal = "{journal}",\n  volume = {{{volume}}},\n  number = {{{issue}}},\n  pages = {{45--52}},\n'
    "  abstract = {{{abstract}}},\n  doi = {{{doi}}}\n}}\n",
    "Embase by row": '"TITLE","{title}"\n"AUTHOR NAMES","Oak A.","Elm B."\n"SOURCE TITLE","{journal}"\n'
    '"PUBLICATION YEAR","{year}"\n"VOLUME","{volume}"\n"ISSUE","{issue}"\n"FIRST PAGE","45"\n'
    '"LAST PAGE","52"\n"ABSTRACT","{abstract}"\n"DOI","{doi}"\n',
}
LAYOUTS = (*_TABLES, *_TEXTS)


def write_export(folder, layout, numbers, name=None):
    path = folder / ((name or layout) + {"RIS": ".ris", "BibTeX": ".bib"}.get(layout, ".csv"))
    filled = [(_TABLES | _TEXTS)[layout].format(n=n, **study(n)) for n in numbers]
    if layout in _TEXTS:
        path.write_text("\n".join(filled), encoding="utf-8")
        return path
    rows = [dict(cell.split("=") for cell in row.split("|")) for row in filled]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    return path
