"""The Debian package around the frozen application. It has no maintainer scripts, so it touches no user's files."""

import os
import shutil
import subprocess
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from targets import PACKAGING, PROJECT

_HOME = "opt/forensic-sketch"
_COPIES = {
    "usr/share/applications/forensic-sketch.desktop": PACKAGING / "debian" / "forensic-sketch.desktop",
    "usr/share/icons/hicolor/256x256/apps/forensic-sketch.png": PROJECT / "resources" / "icon.png",
}
_LINKS = {
    "usr/bin/forensic-sketch": f"/{_HOME}/forensic-sketch",
    "usr/share/doc/forensic-sketch/copyright": f"/{_HOME}/_internal/THIRD-PARTY-LICENCES.txt",
    "usr/share/doc/forensic-sketch/manual": f"/{_HOME}/_internal/manual",
}


def package(application: Path, flavour: str, version: str, out: Path, level: int) -> Path:
    """The flavours share a package name, so that installing one replaces the other."""
    version = f"{version}+{flavour}"
    target = out / f"forensic-sketch_{version}_amd64.deb"
    # These are conda's libraries, which keep their symbols. The wheels' lie deeper, and stripping breaks some.
    libraries = [path for path in application.glob("_internal/lib*.so*") if not path.is_symlink()]
    subprocess.check_call(["strip", "--strip-unneeded", *libraries])
    with TemporaryDirectory(dir=application.parent) as scratch:
        root = Path(scratch)
        _lay_out(application, root)
        size = sum(path.lstat().st_size for path in root.rglob("*")) // 1024
        control = Template((PACKAGING / "debian" / "control").read_text())
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN" / "control").write_text(
            control.substitute(version=version, size=size, flavour=flavour.upper())
        )
        # Whatever the builder's umask, every user may read the files and only root may write them.
        subprocess.check_call(["chmod", "-R", "u=rwX,go=rX", root])
        subprocess.check_call(["dpkg-deb", "--root-owner-group", "-Zzstd", f"-z{level}", "--build", root, target])
    return target


def _lay_out(application: Path, root: Path) -> None:
    shutil.copytree(application, root / _HOME, symlinks=True, copy_function=os.link)
    for name in _COPIES | _LINKS:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name, source in _COPIES.items():
        shutil.copyfile(source, root / name)
    for name, destination in _LINKS.items():
        (root / name).symlink_to(destination)
