"""All that a process of the service needs to reach what is stored."""

from functools import cache
from pathlib import Path

from models_store.blobs import Blobs
from models_store.database import connect
from models_store.job import MODEL_KINDS, Job, owned
from models_store.jobs import Jobs
from models_store.keys import Keys
from models_store.leases import Leases
from models_store.names import Names
from models_store.settings import Settings
from models_store.upkeep import Upkeep
from models_store.webhooks import Webhooks
from peakmix.errors import PeakmixError, quoted
from peakmix.fitting.files import MODEL
from peakmix.model.model import Model
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderLibrary, EncoderPin
from peakmix.runtime.progress import Progress, silent

_COMPLETE = "complete"


class Store:
    """The database and the blobs, by what is done with them."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.engine, self.blobs = settings, connect(settings), Blobs(settings)
        self.jobs = Jobs(self.engine, self.blobs, settings)
        self.leases = Leases(self.engine, settings)
        self.upkeep = Upkeep(self.engine, self.blobs, self.jobs, self.leases, settings)
        self.names, self.keys = Names(self.engine), Keys(self.engine)
        self.webhooks = Webhooks(self.engine)
        self.encoders = EncoderLibrary(restore=self._restore_encoder, recall=self._recall_encoder)

    def context(self, progress: Progress = silent) -> Context:
        """For the library, with the service's limits and its stored encoders."""
        return Context(self.settings, self.encoders, progress)

    def resolve(self, workspace: str, job_id: str | None, name: str | None) -> Job:
        """The finished job that an id or a model name stands for."""
        if job_id is None:
            job_id = self.names.history(workspace, name or "")[0].job_id
        return self.jobs.get(workspace, job_id).require_success()

    def either(self, workspace: str, id_or_name: str) -> Job:
        """The finished job of this id; or, if there is none, that of this model name."""
        if found := self.jobs.where(owned(workspace, id_or_name, MODEL_KINDS)):
            return found[0].require_success()
        if id_or_name.isprintable() and self.names.models(workspace, id_or_name):
            return self.resolve(workspace, None, id_or_name)
        message = f"There is no job or model {quoted(id_or_name)}."
        raise PeakmixError("job_not_found", message, 404)

    def first_meant(self, workspace: str, name: str | None, key: str | None) -> str | None:
        """For a request that is repeated: the job that a model's name stood for the first time."""
        earlier = self.jobs.with_key(workspace, key)
        if not (earlier and name and name.isprintable()):
            return None
        if versions := self.names.models(workspace, name).get(name):
            return next((v.job_id for v in versions if v.job_id == earlier.source_id), None)
        is_job = self.jobs.where(owned(workspace, name, MODEL_KINDS))
        return None if is_job else earlier.source_id  # the name has been removed since

    def model(self, job: Job) -> Model:
        """With the names that its clusters have now."""
        return Model.from_bytes(self.blobs.get(job.file(MODEL))).renamed(
            self.names.of_clusters(job.id)
        )

    def has_upload(self, job: Job) -> bool:
        """That of a re-cut goes with the job that it was made from."""
        return job.upload in self.blobs.keys(str(job.upload).rpartition("/")[0])

    def keep_encoders(self, model: Model) -> None:
        """Store each pretrained encoder once, so that scoring never needs the hub."""
        for pin in {
            featurizer.encoder for featurizer in model.featurizers.values() if featurizer.encoder
        }:
            if not self._has_encoder(pin):
                self.blobs.put_folder(f"encoders/{pin.revision}", self.encoders.folder(pin))
                self.blobs.put(f"encoders/{pin.revision}/{_COMPLETE}", pin.name.encode())

    def _has_encoder(self, pin: EncoderPin) -> bool:
        return f"encoders/{pin.revision}/{_COMPLETE}" in self.blobs.keys(f"encoders/{pin.revision}")

    def _recall_encoder(self, name: str) -> str | None:
        marks = (key for key in sorted(self.blobs.keys("encoders")) if key.endswith(_COMPLETE))
        return next((k.split("/")[1] for k in marks if self.blobs.get(k) == name.encode()), None)

    def _restore_encoder(self, pin: EncoderPin, folder: Path) -> bool:
        for key in self.blobs.keys(f"encoders/{pin.revision}") if self._has_encoder(pin) else ():
            with (folder / Path(key).name).open("wb") as file:
                file.writelines(self.blobs.chunks(key))
        return (folder / _COMPLETE).exists()


@cache
def store_for(settings: Settings) -> Store:
    """One for each process, for functions that a child process runs."""
    return Store(settings)
