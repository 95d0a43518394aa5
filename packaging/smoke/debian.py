"""A minimal Debian root that gets the package, what the package depends on, and nothing else."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from analyst import Analyst, expect

_SUITE = "bookworm"
_USER = "1000"
_HOME = "/home/analyst"
_APPLICATION = "opt/forensic-sketch"


class DebianRoot:
    """Mounts exist only inside each command's own namespace, so the root can be deleted like any folder."""

    def __init__(self, work: Path, package: Path) -> None:
        expect(os.geteuid() == 0, "debootstrap needs root.")
        self._root, self._package, archives = work / "root", package, work / "archives"
        if not (base := work / _SUITE).exists():
            shutil.rmtree(self._root, ignore_errors=True)
            subprocess.check_output(["debootstrap", "--variant=minbase", _SUITE, self._root])
            self._root.rename(base)
        shutil.rmtree(self._root, ignore_errors=True)
        subprocess.check_call(["cp", "--archive", base, self._root])
        archives.mkdir(exist_ok=True)
        self._administering: list[str | Path] = [
            *("--ro-bind", package, f"/mnt/{package.name}", "--bind", archives, "/var/cache/apt/archives"),
            *("--ro-bind", "/etc/hosts", "/etc/hosts", "--ro-bind", "/etc/resolv.conf", "/etc/resolv.conf"),
            *("--setenv", "DEBIAN_FRONTEND", "noninteractive"),
        ]
        self._as_root("useradd", "--create-home", "--skel", "/dev/null", "--uid", _USER, "analyst")
        self._as_root("apt-get", "update")

    def install(self) -> None:
        """A second time, dpkg unpacks over the installed package, as it does with a newer one."""
        options = ["--yes", "--reinstall", "--no-install-recommends", "-oDpkg::Options::=--force-unsafe-io"]
        self._as_root("apt-get", "install", *options, f"/mnt/{self._package.name}")

    def check_installation(self) -> None:
        expect(not list(self._root.glob("usr/bin/python*")), "The root has a Python.")
        subprocess.check_call(["desktop-file-validate", self._root / "usr/share/applications/forensic-sketch.desktop"])
        # Some libraries are loaded only by a feature that no step reaches, so all are asked what they need.
        bundled = {path.name for path in (self._root / _APPLICATION).rglob("*.so*")}
        needs = self._as_root("find", f"/{_APPLICATION}", "-type", "f", "-name", "*.so*", "-exec", "ldd", "{}", "+")
        missing = set(re.findall(r"(\S+) => not found", needs)) - bundled
        expect(not missing, f"The package does not depend on what provides {', '.join(sorted(missing))}.")

    def remove(self) -> None:
        self._as_root("apt-get", "purge", "--yes", "forensic-sketch")
        left = [path for top in ("opt", "usr") for path in (self._root / top).rglob("forensic-sketch*")]
        expect(not left, f"Removal left {left}.")

    def analyst(self, display: str) -> Analyst:
        """With no network, and no door to the outside but the screen."""
        socket, home = f"/tmp/.X11-unix/X{display[1:]}", self._root / _HOME[1:]
        expect(not list(home.iterdir()), "The user's home is not empty.")
        program = self._entering(
            *("--unshare-net", "--ro-bind", socket, socket, "--chdir", _HOME),
            *("--setenv", "HOME", _HOME, "--setenv", "DISPLAY", display, "--setenv", "LANG", "C.UTF-8"),
            *("setpriv", "--reuid", _USER, "--regid", _USER, "--clear-groups", "forensic-sketch"),
        )
        return Analyst(program, home, home / ".local/share/forensic-sketch", self._root / _APPLICATION)

    def _as_root(self, *command: str) -> str:
        ended = subprocess.run(self._entering(*self._administering, *command), capture_output=True, text=True)
        expect(ended.returncode == 0, f"{' '.join(command)}\n{ended.stdout[-2000:]}{ended.stderr[-2000:]}")
        return ended.stdout

    def _entering(self, *arguments: str | Path) -> list[str | Path]:
        return [
            *("bwrap", "--bind", self._root, "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys"),
            *("--perms", "1777", "--tmpfs", "/dev/shm", "--perms", "1777", "--dir", "/tmp/.X11-unix"),
            *("--unshare-pid", "--die-with-parent", "--clearenv", "--setenv", "PATH", "/usr/sbin:/usr/bin"),
            *arguments,
        ]
