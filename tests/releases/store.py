"""Store a small data folder as this version writes it: `python -m tests.releases.store`.

Run it when the model's format or the tables change. Never replace a released version's zip.
"""

import json
import shutil
import tempfile
from pathlib import Path

from peakmix.runtime.stored import FORMAT_VERSION
from tests.support import media
from tests.support.data import QUICK, records
from tests.support.planted import planted
from tests.support.service import Service

frame = planted(rows=60, numbers=2, categories=2, blanks=0.05)[0]
files, table, _ = media.collection(["image", "text", "audio"], rows=12)
CASES = {
    "table": (frame, records(frame), {"params": QUICK}),
    "paper": (frame, records(frame), {"method": "dpc-sdae"}),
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
