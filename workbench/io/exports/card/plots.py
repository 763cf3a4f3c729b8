"""The plots of a dataset card, as SVG."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.analysis.accuracy_words import plotted
from workbench.core.errors import WorkbenchError
from workbench.goals.results import sought_class
from workbench.io.exports.sheet import Export
from workbench.io.imports.answer_key import coded_key
from workbench.project.trace import TracePoint, checkpoints, trace_point
from workbench.project.trainer import Trainer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_MOST_DOTS = 1500
_FEW_LABELS = 320
_FEWEST_COMPARED = 10


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: bytes


def card_plots(job: Export) -> list[Plot]:
    """Those for which there is something to show."""
    trace = _trace(job)
    accuracy = None if sought_class(job.state) else _accuracy(trace)
    return [
        plot
        for plot in (accuracy, *_sampling(job), _variance(trace), _stated(job), _reliability(job))
        if plot
    ]


def _trace(job: Export) -> list[TracePoint]:
    if job.model is None or not len(job.model.request.training_set):
        return []
    try:
        coded = coded_key(job.state.pool, job.state.question)
    except WorkbenchError:  # a key file that has gone only costs its curve
        coded = None
    key = None if coded is None else coded.classes(job.state.classes)
    trainer, request, points = Trainer(job.model.features), job.model.request, []
    *earlier, last = checkpoints(len(request.training_set))
    if last > _FEW_LABELS:  # a fit's cost grows steeply with its labels, while the curves flatten
        earlier = [0, *np.geomspace(last / 32, last / 2, 6).astype(int).tolist()]
    for done, count in enumerate(earlier):

        def progress(*_: object, done: int = done) -> None:
            job.progress("Drawing the plots", done, len(earlier))

        points.append(trace_point(trainer.fit(request.first(count), progress), key))
    return [*points, trace_point(job.model, key)]


def _accuracy(trace: list[TracePoint]) -> Plot | None:
    estimates = [(p.labels, *plotted(p.accuracy)) for p in trace if p.accuracy]
    truths = [(p.labels, p.true_accuracy) for p in trace if p.true_accuracy is not None]
    if not estimates and not truths:
        return None
    axes = _axes("Labels", "Accuracy")
    if estimates:
        _band(axes, estimates, "Estimated, with its 90% interval")
    if truths:
        axes.plot(*zip(*truths, strict=True), "--", color=_ORANGE, label="Against the answer key")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter("{x:.0%}")
    caption = "Accuracy as labels were added: at 50, say, the model has learned from the first 50 only."
    return _drawn(axes, "accuracy", caption)


def _sampling(job: Export) -> Iterator[Plot]:
    """One for the questions that were drawn, and one for those that EAPC chose by score."""
    queries = list(enumerate(job.state.log.queries, 1))
    if drawn := [(n, q.sampling_probability) for n, q in queries if q.sampling_probability < 1]:
        axes = _dots("Sampling probability", drawn)
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(lambda chance, _: f"{100 * chance:g}%")
        caption = "The chance that each item had when it was asked about. These are no survey weights."
        yield _drawn(axes, "sampling", caption)
    if ratios := [(n, q.standout[0]) for n, q in queries if q.standout]:
        caption = "How much each answer was expected to change the model: 1 is the average item."
        yield _drawn(_dots("Expected change", ratios), "scores" if drawn else "sampling", caption)


def _dots(y_label: str, points: list) -> "Axes":
    axes = _axes("Question", y_label)
    axes.plot(*zip(*points[:: 1 + len(points) // _MOST_DOTS], strict=True), ".", color=_BLUE)
    return axes


def _variance(trace: list[TracePoint]) -> Plot | None:
    spreads = [(point.labels, *point.variance) for point in trace if point.variance]
    if not spreads:
        return None
    axes = _axes("Labels", "GP variance")
    _band(axes, spreads, "Median, with the 10th to 90th percentile")
    axes.set_ylim(bottom=0)
    return _drawn(axes, "variance", "How unsure a Gaussian process is about the items without a label.")


def _stated(job: Export) -> Plot | None:
    stated = [s.soft_label.probability for s in job.labeled.values() if s.soft_label]
    if not stated:
        return None
    what = "the closest call among its tags" if job.state.classes.takes_several else "the label's class"
    axes = _axes(f"Probability of {what}", "Labels")
    axes.hist(stated, np.linspace(-0.025, 1.025, 22).tolist(), color=_BLUE, rwidth=0.85)
    axes.xaxis.set_major_formatter("{x:.0%}")
    return _drawn(axes, "probabilities", "How sure the labels are.")


def _reliability(job: Export) -> Plot | None:
    if job.model is None or (judged := job.model.training_set.judged).sum() < _FEWEST_COMPARED:
        return None
    predicted = job.model.held_out_distributions(judged)
    given = job.model.training_set.distributions[judged]
    names, labels = job.state.classes.names, np.arange(len(given))
    shown, what = np.ones_like(labels), "the second class"
    if job.state.classes.takes_several:
        shown, what = np.where(np.isnan(given), -1, predicted).argmax(axis=1), "the likeliest tag"
    elif len(names) > 2:
        shown, what = predicted.argmax(axis=1), "the predicted class"
    predicted, given = predicted[labels, shown], given[labels, shown]
    axes = _axes("Predicted without the answer", "Stated")
    axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1)
    step = 1 + len(given) // _MOST_DOTS
    axes.plot(predicted[::step], given[::step], ".", color=_BLUE, alpha=0.3, label="One answer")
    bands = np.array_split(np.argsort(predicted), min(len(given) // 5, 8))
    means = [[values[band].mean() for band in bands] for values in (predicted, given)]
    axes.plot(*means, "o-", color=_ORANGE, label="Mean of similar predictions")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    caption = (
        f"Reliability: the probability of {what} "
        f"in each of {len(given):,} answers, against the prediction of a model that did not see that answer. "
        "Means on the dashed line show that the two are on one scale. Items that were asked about on purpose "
        "are harder than most."
    )
    return _drawn(axes, "reliability", caption)


def _axes(x_label: str, y_label: str) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure((5.2, 3.2), layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _band(axes: "Axes", rows: list, label: str) -> None:
    labels, low, middle, high = zip(*rows, strict=True)
    axes.fill_between(labels, low, high, color=_BLUE, alpha=0.18, linewidth=0)
    axes.plot(labels, middle, color=_BLUE, marker="o" if len(rows) == 1 else "", label=label)
    axes.set_xlim(left=0)


def _drawn(axes: "Axes", name: str, caption: str) -> Plot:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize="small")
    svg, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(name, caption, svg.getvalue())
