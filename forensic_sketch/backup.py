"""A workspace as one ZIP file: its database, and the installed models that it uses."""

import json
import shutil
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from forensic_sketch import installing
from forensic_sketch.errors import SketchError
from forensic_sketch.folders import replacing
from forensic_sketch.gallery.database import FILE, Database
from forensic_sketch.gallery.location import refuse_network
from forensic_sketch.imaging.walking import refuse_database
from forensic_sketch.models import library
from forensic_sketch.models.folder import RECORD, ModelFolder
from forensic_sketch.models.library import BUILT_IN
from forensic_sketch.progress import Job, Stopwatch
from forensic_sketch.toolkit import KINDS, Toolkit

_CHOICE = "models.json"


def write(database: Database, toolkit: Toolkit, path: Path) -> Job[None]:
    refuse_database(path)
    if path.exists() and not _is_backup(path):
        raise SketchError(f"{path} exists and is not a backup. Choose another name.")
    with replacing(path) as partial:
        copy = partial.with_name(f"{partial.name}.sqlite")
        database.copy_to(copy)
        partial.touch(0o600)
        watch = Stopwatch("Backing up, in MB", copy.stat().st_size >> 20)
        # Crops are JPEG already, so compressing would cost much time for little.
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(_CHOICE, json.dumps(vars(toolkit.choice)))
            with copy.open("rb") as source, archive.open(FILE, "w", force_zip64=True) as target:
                while chunk := source.read(1 << 24):
                    target.write(chunk)
                    yield watch.at(source.tell() >> 20)
            for kind, model in toolkit.folders.items():
                if getattr(toolkit.choice, kind) != BUILT_IN:
                    for name in (RECORD, *model.record["files"]):
                        archive.write(model.path / name, f"{kind}/{name}")


def unpack(path: Path, folder: Path) -> dict[str, str]:
    """Put the database into a new workspace folder. Returns the names under which its models are installed here."""
    refuse_database(path)
    refuse_network(folder.resolve())
    if (folder / FILE).exists() or (folder / f"{FILE}-wal").exists():
        raise SketchError(f"{folder} already holds a workspace. Restore into a new folder, so that nothing is lost.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        staged = Path(scratch)
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(staged)
            names = json.loads((staged / _CHOICE).read_bytes())
            (staged / FILE).chmod(0o600)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, FileNotFoundError) as error:
            raise SketchError(f"{path.name} is missing or damaged, or is not a workspace's backup.") from error
        with closing(Database(staged)):
            names = {kind: _installed_as(names[kind], ModelFolder(staged / kind)) for kind in KINDS}
        shutil.move(staged / FILE, folder / FILE)
    return names


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return FILE in archive.namelist()


def _installed_as(name: str, model: ModelFolder) -> str:
    """A model that this computer lacks gets a name of its own, so that no other workspace changes."""
    if name == BUILT_IN or (library.is_installed(name) and library.installed(name).digest == model.digest):
        return name
    name = f"{name[:50]} {model.digest[:8]}"
    if not library.is_installed(name):
        installing.install(name, model.path)
    return name
