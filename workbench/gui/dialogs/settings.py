"""The learning methods' settings, each explained."""

from typing import Any

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from workbench.core.settings import KERNELS, RANGES, STRATEGIES, Settings
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.widgets import button, choices, having, hide_if, text

STRATEGY_HELP = {
    "auto": "Tunes itself as you label. With three or more classes it is usually the most accurate.",
    "fsal": "Asks at random, but more often where the model is unsure. It follows its paper.",
    "eapc": "Asks about the item expected to change the model most. It follows its paper.",
    "random": "Asks at random: the baseline that the others are measured against.",
}
_CHOICES: dict[str, dict[Any, str]] = {
    "strategy": STRATEGIES,
    "kernel": KERNELS,
    "use_names": {True: "Give a head start", False: "Are not used"},
}
# Section, then each setting's title and step.
_SECTIONS: dict[str, dict[str, tuple[str, float]]] = {
    "All strategies": {
        "strategy": ("Strategy", 0),
        "check_share": ("Random checks", 0.05),
        "use_names": ("Class names", 0),
    },
    "FSAL, and the variance plot (Auto tunes its own)": {
        "sigma": ("Noise (sigma)", 0.05),
        "p_min": ("Least chance (p_min)", 0.05),
        "kernel": ("Kernel", 0),
        "length_scale": ("Length scale", 0.1),
        "amplitude": ("Amplitude", 0.01),
    },
    "EAPC": {
        "b": ("Weight of classes (B)", 0.5),
        "c": ("Weight of probabilities (C)", 0.5),
        "bins": ("Bins", 1),
    },
}
_MEANINGS = {
    "check_share": "The share of items drawn at random, to measure accuracy. They teach the model too.",
    "use_names": "The model guesses from your class names and guidelines, "
    "until your labels speak against them.",
    "sigma": "How far your probabilities may be off. Higher trusts each one less.",
    "p_min": "Every item has at least this chance of being asked. Higher is nearer to random.",
    "kernel": "How similarity fades with distance. Matérn allows rougher boundaries than RBF.",
    "length_scale": "How far one label carries, in typical distances between items.",
    "amplitude": "How much the probability may vary from item to item, as a variance.",
    "b": "How hard the model tries to get each label's class right.",
    "c": "How hard it tries to rank items by how sure you were. 0 ignores the slider.",
    "bins": "How many levels the slider is divided into. Fewer tolerate more noise.",
}


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, settings: Settings, reads_words: bool) -> None:
        super().__init__(parent, "Settings", "Apply")
        self.fields: dict[str, QComboBox | QDoubleSpinBox] = {}
        self._strategy_help = text(role="muted", wrap=True)
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(4)
        for section, entries in _SECTIONS.items():
            heading = text(section, "heading")
            heading.setContentsMargins(0, 8, 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0, 1, 3)
            for name, (title, step) in entries.items():
                line, self.fields[name] = grid.rowCount(), _field(name, title, step)
                meaning = _MEANINGS.get(name)
                explanation = text(meaning, "muted", wrap=True) if meaning else self._strategy_help
                for place, widget in enumerate((text(title), self.fields[name], explanation)):
                    grid.addWidget(widget, line, place)
                    hide_if(name == "use_names" and not reads_words, widget)
        grid.setColumnMinimumWidth(2, 560)
        self.footer.insertWidget(0, button("Restore the defaults", self._restore))
        self.arrange(
            text("The defaults need no tuning. Changing them never touches your labels.", "muted"), grid
        )
        strategy = self.fields["strategy"]
        assert isinstance(strategy, QComboBox)
        strategy.currentIndexChanged.connect(self._explain_strategy)
        self._show(settings)

    def settings(self) -> Settings:
        values: dict[str, Any] = {
            name: field.currentData() if isinstance(field, QComboBox) else field.value()
            for name, field in self.fields.items()
        }
        return Settings(**values | {"bins": round(values["bins"])})

    def _show(self, settings: Settings) -> None:
        for name, field in self.fields.items():
            if isinstance(field, QComboBox):
                field.setCurrentIndex(field.findData(getattr(settings, name)))
            else:
                field.setValue(getattr(settings, name))
        self._explain_strategy()

    def _restore(self) -> None:
        self._show(Settings(strategy=self.settings().strategy))

    def _explain_strategy(self) -> None:
        self._strategy_help.setText(STRATEGY_HELP[self.settings().strategy])


def _field(name: str, title: str, step: float) -> QComboBox | QDoubleSpinBox:
    if name not in RANGES:
        return choices(title, [(words, key) for key, words in _CHOICES[name].items()])
    field = having(
        QDoubleSpinBox(), accessibleName=title, decimals=0 if name == "bins" else 3, singleStep=step
    )
    field.setRange(*RANGES[name])
    field.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
    field.setToolTip("From {:g} to {:g}".format(*RANGES[name]))
    return field
