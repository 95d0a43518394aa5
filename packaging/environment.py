"""The Python environment that is frozen: the pinned packages, and the project as a wheel."""

import shutil
import subprocess
from pathlib import Path

from targets import PROJECT, Target


def prepare(target: Target, prefix: Path) -> None:
    """The pinned packages are installed again only when their pins have changed."""
    pins, stamp = target.conda_pins.read_text() + target.wheel_pins.read_text(), prefix / "pins.txt"
    install: list[str | Path] = ["uv", "pip", "install", "--quiet", "--python", prefix, "--no-deps"]
    if not stamp.exists() or stamp.read_text() != pins:
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.check_call(
            ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, "--file", target.conda_pins]
        )
        subprocess.check_call([*install, *target.torch_options, "--requirements", target.wheel_pins])
        stamp.write_text(pins)
    # By way of a source distribution, so that nothing left by an earlier build can reach the wheel.
    wheels = prefix.parent / "wheel"
    subprocess.check_call(["uv", "build", "--quiet", "--clear", "--python", prefix, "--out-dir", wheels, PROJECT])
    subprocess.check_call([*install, "--reinstall", *wheels.glob("*.whl")])


def run_in(prefix: Path, *command: str | Path) -> None:
    """Activated, because on Windows that is how conda's libraries are found."""
    subprocess.check_call(["micromamba", "run", "--prefix", prefix, *command], cwd=prefix)
