"""Test accuracy from 10 to 150 labels, and calibration at 150, beside scikit-activeml's strategies."""

from pathlib import Path

import numpy as np

from tests.benchmarks.labeling.peers import MARKS, PEERS
from tests.benchmarks.labeling.runs import curves, parser_for, predictions, print_header, print_row
from tests.benchmarks.labeling.tasks import DEVELOPMENT, EMBEDDED, HELD_OUT, load
from workbench.core.settings import STRATEGIES


def labels_to_reach(curve, level):
    """Where the curve first reaches the level, between marks; the last mark if it never does."""
    if not (curve >= level).any():
        return float(MARKS[-1])
    after = int((curve >= level).argmax())
    span = slice(max(after - 1, 0), after + 1)
    return float(np.interp(level, curve[span], MARKS[span]))


def calibration(probabilities, truth):
    """Log loss, and the expected calibration error of the top class over ten equal bins."""
    loss = -np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-4)).mean()
    confidence = probabilities.max(axis=1)
    excess = confidence - (probabilities.argmax(axis=1) == truth)
    return loss, np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), excess)).sum() / len(truth)


def best_peer(by_method):
    return max(PEERS, key=lambda peer: by_method[peer].mean())


def report_accuracy(results, methods):
    print_header("Task", *methods, "auto - best peer", "Labels to match random")
    gains, needed = {}, {}
    for name, by_method in results.items():
        paired = (by_method["auto"] - by_method[best_peer(by_method)]).mean(axis=1)
        level = by_method["random-logistic"].mean(axis=0)[-1]
        gains[name], needed[name] = paired.mean(), labels_to_reach(by_method["auto"].mean(axis=0), level)
        gain = f"{paired.mean():+.1f} ± {paired.std(ddof=1) / np.sqrt(len(paired)):.1f}"
        means = [by_method[method].mean() for method in methods]
        print_row(name + "*" * (name in HELD_OUT), *means, gain, round(needed[name]))

    hard = [name for name, by_method in results.items() if by_method[best_peer(by_method)].mean() < 95]
    groups = {
        "Tables under 95%": [name for name in hard if name not in EMBEDDED],
        "Images and text": [name for name in results if name in EMBEDDED],
    }
    print_header("Group", "Half", "Tasks", "Mean gain", "Worst gain", "Mean labels to match random")
    for group, names in groups.items():
        for half, members in (("all", names), ("development", DEVELOPMENT), ("held out", HELD_OUT)):
            if chosen := [name for name in names if name in members]:
                values = [gains[name] for name in chosen]
                labels = round(np.mean([needed[name] for name in chosen]))
                print_row(group, half, len(chosen), np.mean(values), min(values), labels)


def report_calibration(splits, methods):
    print_header("Method", "Log loss", "Calibration error", "Worst task", "Tasks at or under 0.08")
    for method in methods:
        measured = [
            [
                calibration(predictions(method, *pair, seed)[-1], pair[1].truth)
                for seed, pair in enumerate(pairs)
            ]
            for pairs in splits.values()
        ]
        losses, errors = np.mean(measured, axis=1).T
        over = ", ".join(
            f"{name} {error:.2f}" for name, error in zip(splits, errors, strict=True) if error > 0.08
        )
        worst = f"{errors.max():.3f}" + (f" (over: {over})" if method == "auto" and over else "")
        within = f"{(errors <= 0.08).sum()} of {len(errors)}"
        print_row(method, f"{losses.mean():.2f}", f"{errors.mean():.3f}", worst, within)


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 2.3 * -(-(len(results) + 1) // 4)), layout="constrained")
    panels = figure.subplots(-(-(len(results) + 1) // 4), 4, squeeze=False).ravel()
    for panel, (name, by_method) in zip(panels, results.items(), strict=False):
        lines = [
            ("Auto", "auto", "#0072b2", "-"),
            ("FSAL", "fsal", "#009e73", "-"),
            ("EAPC", "eapc", "#e69f00", "-"),
            ("Best peer on this task", best_peer(by_method), "black", "--"),
            ("Random, logistic regression", "random-logistic", "grey", ":"),
        ]
        for label, method, colour, style in lines:
            if method in by_method:
                width = 2.2 if method == "auto" else 1.2
                panel.plot(MARKS, by_method[method].mean(axis=0), style, color=colour, label=label, lw=width)
        panel.set_title(name + " (held out)" * (name in HELD_OUT), fontsize=10)
    for panel in panels[len(results) :]:
        panel.axis("off")
    panels[len(results)].legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.supxlabel("Labels")
    figure.supylabel("Test accuracy (%)")
    figure.savefig(path, dpi=90)


def main():
    parser = parser_for(__doc__, DEVELOPMENT + HELD_OUT, seeds=6)
    parser.add_argument("--strategies", nargs="+", default=list(STRATEGIES))
    parser.add_argument("--figure", type=Path)
    options = parser.parse_args()
    methods = [*options.strategies, *PEERS]
    splits = {
        name: [load(name, options.data).split(seed) for seed in range(options.seeds)]
        for name in options.tasks
    }
    results = {name: {method: curves(method, pairs) for method in methods} for name, pairs in splits.items()}
    report_accuracy(results, methods)
    report_calibration(splits, methods)
    if options.figure:
        draw(results, options.figure)


if __name__ == "__main__":
    main()
