"""Small data sets for tests, made on the spot."""

import csv

import numpy as np
from PIL import Image

BIRDS = ["gull", "tern", "skua"]


def bird_rows(count=90, classes=BIRDS, seed=0, first_ring=0):
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        kind = number % len(classes)
        wing, bill, mass = random.normal([30 + 4 * kind, 5 - kind * (2 - kind) * 2, 400], [1, 0.5, 40])
        coast = str(random.choice(["north", "south"]))
        cells = [
            f"{first_ring + number:04d}",
            f"{wing:.2f}",
            f"{bill:.2f}",
            f"{mass:.1f}",
            coast,
            classes[kind],
        ]
        rows.append(dict(zip(["ring", "wing", "bill", "mass", "coast", "species"], cells, strict=True)))
    return rows


def review_rows(count, seed=0):
    """Short texts in which one word, superb or dreadful, decides the class."""
    random, rows = np.random.default_rng(seed), []
    filler = "the film was shown on a Monday in town with its cast and music before dinner at home"
    for number in range(count):
        key, word = (("praise", "superb"), ("blame", "dreadful"))[number % 2]
        words = random.permutation([word, *random.choice(filler.split(), 11)])
        rows.append({"id": f"r{number}", "text": " ".join(words), "key": key})
    return rows


def write_rows(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_images(folder, count=24, seed=0):
    """Noisy red and blue squares, in subfolders of those names."""
    random = np.random.default_rng(seed)
    for number in range(count):
        name, colour = (("red", (200, 40, 40)), ("blue", (40, 40, 200)))[number % 2]
        (folder / name).mkdir(parents=True, exist_ok=True)
        pixels = (random.normal(colour, 25, (32, 32, 3))).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / name / f"{number // 2}.png")
    return folder


def answer_queries(project, truth, count, probability=0.9):
    asked = []
    while len(asked) < count and (query := project.next_query()):
        project.label(query.item, truth[query.item], probability)
        asked.append(query)
    return asked


def guessed_rows(count=150, right=0.85, seed=0, first_ring=0):
    """Birds whose measurements tell nothing, with a model's guess that is `right` so often."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        kind, is_right = number % 3, random.random() < right
        rows.append(
            {
                "ring": f"b{first_ring + number}",
                "mass": f"{random.normal(400, 40):.3f}",
                "gpt": BIRDS[kind if is_right else (kind + 1) % 3],
                "confidence": f"{random.uniform(0.7 if is_right else 0.5, 0.95):.2f}",
                "species": BIRDS[kind],
            }
        )
    return rows
