"""The service's settings, read from `PEAKMIX_*` environment variables."""

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from peakmix.runtime.limits import GIB, Limits


class Settings(BaseSettings, Limits):
    """Each is described in docs/operations.md."""

    model_config = SettingsConfigDict(env_prefix="PEAKMIX_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("peakmix-data")
    database_url: str = Field("", repr=False)
    database_password_file: Path | None = None
    broker_url: str = Field("", repr=False)
    storage_url: str = Field("", repr=False)

    max_upload_bytes: PositiveInt = 4 * GIB
    max_assign_records: PositiveInt = 10_000
    max_assign_bytes: PositiveInt = 64 << 20
    max_queued_jobs: PositiveInt = 1000
    max_workspace_bytes: PositiveInt | None = None
    max_job_seconds: PositiveFloat = 6 * 3600
    max_call_seconds: PositiveFloat = 120

    lease_seconds: PositiveFloat = 30
    retention_seconds: PositiveFloat | None = None
    model_cache_bytes: PositiveInt = 512 << 20
    pool_size: PositiveInt = 2
    operator_workspace: str | None = None

    @property
    def folder(self) -> Path:
        """The data folder, made if need be, for its owner alone."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir.resolve()

    @property
    def tick_seconds(self) -> float:
        """How often leases are renewed and checked."""
        return min(2.0, self.lease_seconds / 6)
