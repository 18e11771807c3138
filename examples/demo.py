"""Start the service, cluster the synthetic applicants over HTTP, score a new one, and stop."""

import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from app.offline import summary
from peakmix import Client
from peakmix.results.clusters import Clusters

APPLICANT = {
    "applicant_id": "A09001",
    "age": 37,
    "income": 36_500,
    "years_employed": 5,
    "debt_ratio": 0.61,
    "late_payments": 3,
    "housing": "rent",
    "employment": "salaried",
    "purpose": "debt consolidation",
}


def show(url):
    with Client(url) as client:
        job = client.fit(
            Path(__file__).with_name("applicants.csv"), outcome="defaulted", describe=["region"]
        )
        print(summary(Clusters(**client.clusters(job["id"]))))
        (answer,) = client.assign([APPLICANT], job_id=job["id"], explain=True)
    rate = answer["outcome"]["rates"]["yes"]["value"]
    print(f"\nA new applicant: {json.dumps(APPLICANT)}")
    print(f"goes to cluster {answer['cluster']} ({answer['name']}), where {rate:.0%} defaulted,")
    print("mostly because of", ", ".join(reason["column"] for reason in answer["reasons"][:3]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command = [
            Path(sys.executable).with_name("peakmix"),
            "serve",
            "--port",
            "0",
            "--data-dir",
            folder,
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
            try:
                line = next((line for line in service.stderr if '"listening"' in line), None)
                threading.Thread(target=service.stderr.read, daemon=True).start()
                show(json.loads(line or sys.exit("The service did not start."))["url"])
            finally:
                service.terminate()
                service.wait()
