"""Which of the files that PyInstaller finds are shipped."""

import os
import re
from pathlib import Path

Entry = tuple[str, str, str]  # PyInstaller's: the name in the application, the source, and the kind.

UNWANTED_MODULES = [
    # GPL, as is the x265 in pillow-heif.
    "readline",
    "pillow_heif",
    # Imported only on paths that the product never takes.
    "gmpy2",
    "numba.np.ufunc.omppool",
    "numba.np.ufunc.tbbpool",
    "pip",
    "pyqtgraph.examples",
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "PySide6.QtUiTools",
    "tkinter",
    "triton",
]
_UNWANTED_FILES = re.compile(
    r"""
      PySide6/(Qt/)?translations/
    | PySide6/(Qt/)?plugins/(?!iconengines|imageformats|platforminputcontexts|styles
                              |platforms/(lib)?q(xcb|offscreen|windows)|platformthemes/libqxdgdesktopportal)
    | (?i:virtualkeyboard)  # GPL
    | Qt6(Egl|Network|Wayland|WlShell) | opengl32sw | opencv_videoio_ffmpeg
    | libcufile_rdma  # It needs InfiniBand's libraries.
    | direct_url\.json  # It names a folder of the builder's.
    """,
    re.VERBOSE,
)
# Qt leads PyInstaller to the system's copies of these, but Python and torchvision were built against conda's.
_FROM_CONDA = ("libexpat.so.1", "libffi.so.8", "liblzma.so.5", "libpng16.so.16")


def trimmed(entries: list[Entry], prefix: Path) -> list[Entry]:
    """The builder's own system libraries are left out: the Debian package depends on them instead."""
    kept: list[Entry] = []
    first_names: dict[Path, str] = {}
    for name, source, kind in sorted(entries, key=lambda entry: len(Path(entry[0]).parts)):
        if _UNWANTED_FILES.search(Path(source if kind == "SYMLINK" else name).as_posix()):
            continue
        if kind == "BINARY":
            library = (prefix / "lib" / name if name in _FROM_CONDA else Path(source)).resolve()
            if not (library.is_relative_to(prefix.resolve()) and library.exists()):
                continue
            # conda's torch links to its libraries, which would be copied, and loaded, twice.
            source, first = str(library), first_names.setdefault(library, name)
            if first != name and library.suffix != ".dll":
                source, kind = os.path.relpath(first, Path(name).parent), "SYMLINK"
        kept.append((name, source, kind))
    return kept + _aliases(first_names, {name for name, _, _ in kept}, prefix)


def _aliases(libraries: dict[Path, str], taken: set[str], prefix: Path) -> list[Entry]:
    """Torch asks for one OpenBLAS by three names, of which PyInstaller sees only the first."""
    links = (link for link in sorted(prefix.glob("lib/*.so.?")) if link.name not in taken)
    return [(link.name, libraries[link.resolve()], "SYMLINK") for link in links if link.resolve() in libraries]
