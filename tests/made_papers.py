"""Invented references, each also as another database would write it."""

import csv

import numpy as np

_SYLLABLES = [start + end for start in "bdfgklmnprstvz" for end in ("a", "en", "il", "o", "ur")]


def papers(count, seed=0):
    """The titles of every third speak of owls."""
    random = np.random.default_rng(seed)
    words = ["".join(each) for each in random.choice(_SYLLABLES, (3000, 3))]

    def some(size):
        return [words[at] for at in random.integers(len(words), size=size)]

    return [
        {
            "id": f"p{at}",
            "Title": " ".join([*some(9), "gulls" if at % 3 else "owls"]).capitalize(),
            "Authors": "; ".join(f"{name.title()}, Ann B." for name in some(3)),
            "Year": str(random.integers(1990, 2025)),
            "Journal": f"Journal of {words[at % 40].title()} Research",
            "Volume": str(random.integers(1, 90)),
            "Pages": f"{(page := 10 * random.integers(11, 99))}-{page + 8}",
            "Abstract": " ".join(some(20)),
        }
        for at in range(count)
    ]


def relisted(paper):
    """Without its abstract."""
    return paper | {
        "id": paper["id"].replace("p", "d"),
        "Title": f"[{paper['Title'].upper()}]. [German]",
        "Authors": paper["Authors"].replace(", Ann B.", " AB").replace(";", ","),
        "Journal": f"J {paper['Journal'].split()[2][:5]} Res",
        "Pages": paper["Pages"][:4] + "8",
        "Abstract": "",
    }


def write_references(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
