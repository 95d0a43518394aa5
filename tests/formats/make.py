"""Write a small workspace in the present format, for later versions to open: `python tests/formats/make.py FOLDER`."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from forensic_sketch import Filters, Verdict, Workspace
from forensic_sketch.folders import DEMO

with TemporaryDirectory() as scratch, Workspace(sys.argv[1]) as workspace:
    for path in DEMO.glob("gallery/demo-0[1256]*"):
        shutil.copy(path, scratch)
    Image.new("L", (64, 64)).save(Path(scratch) / "blank.png")
    workspace.import_photos(scratch, DEMO / "metadata.csv")
    workspace.cases.save("Case 1", "Examiner 1", "A test of the format")
    search = workspace.search(DEMO / "sketches" / "demo-01.png", case="Case 1", filters=Filters(("height_cm=150..",)))
    workspace.cases.decide(search.id, 1, Verdict.LEAD, "Same brow")
    workspace.cases.conclude(search.id, "Demo 06 is too old")
    workspace.remove("Demo 06")
    workspace.cases.save("Case 1", hold=True)
for lock in workspace.folder.glob("*.lock"):
    lock.unlink()
