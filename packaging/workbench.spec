# PyInstaller's recipe. build.py runs it, having drawn the icons.
import os
import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)
import contents
import linux
from without_x265 import without_x265

from workbench.core.installation import version

NAME, IDENTIFIER = "Labeling Workbench", "org.labeling-workbench"
scratch = contents.ROOT / "build"

found = Analysis(
    ["start.py"],
    pathex=[str(contents.ROOT)],
    hookspath=[str(Path(SPECPATH, "hooks"))],
    hiddenimports=contents.hidden_imports(),
    datas=contents.data_files(),
    excludes=contents.UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "PDF"]}},
    module_collection_mode=contents.as_source(),
)
binaries = without_x265(linux.without_the_desktop(contents.needed(found.binaries)), scratch)
data = contents.needed(found.datas) + linux.system_licences(binaries)
binaries = linux.stripped(binaries, scratch / "stripped")
# That hook would have matplotlib list the system's fonts again at every start.
scripts = [script for script in found.scripts if script[0] != "pyi_rth_mplconfig"]
modules = PYZ(found.pure)


def executable(name, console):
    icon = str(scratch / "icon.ico") if sys.platform == "win32" else None
    return EXE(modules, scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


programs = [executable("workbench", console=sys.platform != "darwin")]
if sys.platform == "win32":  # where a program either always has a console or never
    programs.append(executable(NAME, console=False))
folder = COLLECT(*programs, binaries, data, name="labeling-workbench", upx=False)

if sys.platform == "darwin":
    project = {
        "UTTypeIdentifier": f"{IDENTIFIER}.project",
        "UTTypeDescription": f"{NAME} project",
        "UTTypeConformsTo": ["public.data"],
        "UTTypeTagSpecification": {"public.filename-extension": ["wbp"]},
    }
    opens = {
        "CFBundleTypeName": project["UTTypeDescription"],
        "CFBundleTypeRole": "Editor",
        "CFBundleTypeIconFile": "icon.icns",
        "LSHandlerRank": "Owner",
        "LSItemContentTypes": [project["UTTypeIdentifier"]],
    }
    BUNDLE(
        folder,
        name=f"{NAME}.app",
        icon=str(scratch / "icon.icns"),
        bundle_identifier=f"{IDENTIFIER}.app",
        version=version(),
        info_plist={
            "CFBundleDocumentTypes": [opens],
            "UTExportedTypeDeclarations": [project],
            "LSMinimumSystemVersion": os.environ["MACOSX_DEPLOYMENT_TARGET"],
        },
    )
