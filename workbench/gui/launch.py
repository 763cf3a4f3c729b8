"""Starting the application, or saying why it cannot start."""

import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.core.paths import bundled

if TYPE_CHECKING:
    from workbench.session.samples import SampleProject

_DISPLAY_ADVICE = (
    "Run it on a desktop, or connect with ssh -X. The commands that need no window are listed by: "
    "workbench --help"
)


def launch(path: Path | None = None, sample: "SampleProject | None" = None) -> None:
    # Before NumPy loads. Its threads gain little on matrices this small, and would take the window's core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    _check_qt()
    from PySide6.QtCore import QTimer

    from workbench.gui.common.application import prepare
    from workbench.gui.shell.window import MainWindow

    application = prepare(_no_window)
    window = MainWindow()
    application.file_wanted.connect(window.open_when_free)
    window.show()
    if sample is not None:
        QTimer.singleShot(0, lambda: window.opening.open_sample(sample))
    elif path is not None:
        QTimer.singleShot(0, lambda: window.opening.open_path(path))
    application.exec()


def _check_qt() -> None:
    on_linux, platform = sys.platform == "linux", os.environ.get("QT_QPA_PLATFORM")
    if on_linux and not (platform or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise WorkbenchError(f"There is no display to show the window on. {_DISPLAY_ADVICE}")
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        if on_linux and (platform or "xcb") == "xcb" and not os.environ.get("WAYLAND_DISPLAY"):
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins) / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        packages = (bundled("resources") / "qt-libraries.txt").read_text("utf-8").split()[::2]
        raise WorkbenchError(
            f"The window cannot open: {error}. On Debian or Ubuntu, install Qt's system libraries with: "
            f"sudo apt-get install {' '.join(packages)}"
        ) from error


def _no_window() -> None:
    """Qt aborts the process when this returns."""
    name = os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    print(f"Error: Could not connect to the display ({name}). {_DISPLAY_ADVICE}", file=sys.stderr, flush=True)
    os._exit(1)
