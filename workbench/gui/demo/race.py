"""The runs beside a demo's own: the other strategies, and each strategy with and without the slider."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from workbench.core.settings import STRATEGIES
from workbench.gui.common.layout import STRETCH, column
from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import RIGHT, Line, having, restyle, text
from workbench.gui.common.workers import Job, Worker
from workbench.gui.demo.player import Player
from workbench.gui.session.controller import Controller
from workbench.simulation.demo import COMPARED, REPEATS, Rival, SliderTrial, Standing


class Race(QObject):
    """Each strategy's run is a rival's, unless the demo's own labels are purely that strategy's."""

    moved = Signal()

    def __init__(self, controller: Controller, player: Player, needs_models: bool) -> None:
        """Unless it `needs_models`, the rivals rest while it is off."""
        super().__init__(controller)
        self._controller, self._player, self._needs_models = controller, player, needs_models
        self._worker, self.is_on = Worker(self, "race"), True
        self._rivals: dict[str, Rival] = {}
        self.runs: dict[str, Standing] = {}
        self.curves: dict[str, list[float]] = {}  # the rivals' true accuracy after each label
        self.own: str | None = None
        controller.asked.connect(self._keep_pace)
        controller.modeling.fitted.connect(self._keep_pace)
        controller.settings_changed.connect(self._restart)
        player.hardness_changed.connect(self._restart)

    def set_on(self, is_on: bool) -> None:
        self.is_on = is_on
        self._restart()

    def _restart(self) -> None:
        self._worker.cancel()
        self._rivals = {}
        self._show((None, {}, {}))
        self._keep_pace()

    def _own_strategy(self) -> str | None:
        state, strategy = self._controller.state, self._controller.state.settings.strategy
        is_pure = self._player.has_kept_its_way and all(
            each.strategy == strategy for each in state.log.queries
        )
        return strategy if is_pure and not self._controller.tracker.goal.has_statement else None

    def _keep_pace(self) -> None:
        modeling, query = self._controller.modeling, self._controller.query
        model, key, own = modeling.model, modeling.key, self._own_strategy()
        rivals, expert = self._rivals, self._player.expert
        if model is None or key is None or not modeling.is_current or not (self.is_on or self._needs_models):
            return
        names, count = STRATEGIES if self.is_on else COMPARED, len(model.training_set)

        def work(job: Job) -> tuple[str | None, dict[str, Standing], dict[str, list[float]]]:
            runs, curves = {own: Standing(model, query.row if query else None)} if own else {}, {}
            for name in (name for name in names if name != own):
                if name not in rivals or len(rivals[name].accuracies) > count:
                    rivals[name] = Rival(model.features, key, model.request, name, expert)
                while len(rivals[name].accuracies) < count:
                    job.progress("Racing", 0, 0)
                    rivals[name].advance(expert)
                runs[name], curves[name] = rivals[name].run, list(rivals[name].accuracies)
            return own, runs, curves

        self._worker.submit(work, self._show, self._report)

    def _show(self, outcome: tuple[str | None, dict[str, Standing], dict[str, list[float]]]) -> None:
        self.own, self.runs, curves = outcome
        self.curves = curves if self.is_on else {}
        self.moved.emit()

    def _report(self, error: Exception) -> None:
        self._controller.modeling.failed.emit("race", f"The other strategies have stopped. {explain(error)}")


class SliderWorth(QFrame):
    """A table of each strategy's accuracy from soft and from hard labels, at the demo's number of labels."""

    def __init__(self, controller: Controller, player: Player) -> None:
        super().__init__()
        having(self, "card", accessibleName="What the slider buys")
        self._controller, self._player = controller, player
        self._worker, self._trials = Worker(self, "slider trial", urgent=False), list[SliderTrial]()
        self.cells = {name: [text("–", alignment=RIGHT) for _ in range(2)] for name in COMPARED}
        self.note, grid = Line(role="small"), having(QGridLayout(), spacing=0)
        headings = [text(words, "small", alignment=RIGHT) for words in ("Soft", "Hard")]
        lines = [[text("Accuracy", "small"), *headings]]
        lines += [[text(STRATEGIES[name]), *cells] for name, cells in self.cells.items()]
        for line, parts in enumerate(lines):
            for place, part in enumerate(parts):
                grid.addWidget(part, line, place, Qt.AlignmentFlag.AlignVCenter)
        title = Line("What the slider buys", "heading")
        self.setLayout(column(title, self.note, STRETCH, grid, STRETCH, spacing=0, margin=(8, 3, 10, 3)))
        controller.settings_changed.connect(self._restart)
        player.noise_changed.connect(self._restart)

    def _restart(self) -> None:
        self._worker.cancel()
        self._trials = []
        self._show((0, {}))
        self.keep_pace()

    def keep_pace(self) -> None:
        model, key = self._controller.modeling.model, self._controller.modeling.key
        trials, expert = self._trials, self._player.soft_expert
        if model is None or key is None or not self.isVisible():
            return

        def work(job: Job) -> tuple[int, dict[str, list[float]]]:
            if not trials or trials[0].labels > len(model.training_set):
                trials[:] = [SliderTrial(model.features, key, model.request, expert)]
            return trials[0].after(len(model.training_set), job.progress)

        self._worker.submit(work, self._show, lambda error: self.note.setText(explain(error)))

    def _show(self, outcome: tuple[int, dict[str, list[float]]]) -> None:
        labels, accuracies = outcome
        self.note.setText(f"At {labels:,} labels, mean of {REPEATS} runs" if accuracies else "")
        for name, cells in self.cells.items():
            percents = [round(100 * each) for each in accuracies.get(name, ())]
            for place, cell in enumerate(cells):
                cell.setText(f"{percents[place]}%" if percents else "–")
                restyle(cell, "role", "heading" if percents and percents[place] > min(percents) else "")
