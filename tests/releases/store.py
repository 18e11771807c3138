"""Store a small data folder as this version writes it: `python -m tests.releases.store`.

Run it when the model's format or the tables change. Never replace a released version's zip.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from peakmix.runtime.stored import FORMAT_VERSION
from tests.support import media
from tests.support.data import QUICK, records
from tests.support.planted import planted, with_remote
from tests.support.service import Service

frame, truth = planted(rows=60, numbers=2, categories=2, blanks=0.05)
every_type = frame.assign(
    size=np.array(["S", "M", "L"])[truth],
    joined=[f"{1 + n % 28} Mar {2019 + group}" for n, group in enumerate(truth)],
    place=[[group, n % 2] for n, group in enumerate(truth.tolist())],
    customer=[f"C{n}" for n in range(60)],
)
TYPES = {"size": {"levels": ["S", "M", "L"]}, "joined": {"type": "datetime"}}
remote = with_remote(700, 40, size=13)[0].assign(plan=["basic", "plus"] * 350)
files, table, _ = media.collection(["image", "text", "audio", "video"], rows=12)
CASES = {
    "auto": (remote, records(remote.head(30)), {"params": QUICK}),
    "paper": (every_type, records(every_type), {"method": "dpc-sdae", "columns": TYPES}),
    "media": (
        media.zipped(media.with_table(files, table)),
        [media.as_record(files, row) for row in table[:3]],
        {"method": "hocfs", "features": "raw", "k": 3, "params": {"hidden_units": 8}},
    ),
}

with tempfile.TemporaryDirectory() as folder:
    expected = []
    with Service(folder) as service:
        for name, (data, some, options) in CASES.items():
            job = service.client.fit(data, **options)["id"]
            service.client.rename(job, 0, "Renamed")
            service.client.name_model(name, job)
            expected.append(
                {"model": name, "records": some, "answers": service.client.assign(some, model=name)}
            )
    for path in [service.log, *service.data.glob("broker.db*"), *service.data.glob("*.lock")]:
        path.unlink()
    (Path(folder) / "expected.json").write_text(json.dumps(expected))
    shutil.make_archive(str(Path(__file__).with_name(f"format-{FORMAT_VERSION}")), "zip", folder)
