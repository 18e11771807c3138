"""API keys. A key is 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import os
import re
import secrets
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from models_store.database import Now, exclusive
from models_store.job import not_found
from models_store.tables import api_keys
from peakmix.errors import PeakmixError

DEFAULT_WORKSPACE = "default"


class Key(NamedTuple):
    """A stored key. Its secret is not kept."""

    id: str
    digest: str
    workspace: str
    created_at: float
    revoked_at: float | None


def digest(secret: bytes) -> str:
    """What is stored of a secret."""
    return hashlib.sha256(secret).hexdigest()


def check_workspace(name: str) -> None:
    """Refuse a name that will not do."""
    if not re.fullmatch(r"[\w.-]{1,64}", name):
        message = "A workspace is up to 64 letters, digits, dots or dashes."
        raise PeakmixError("invalid_workspace", message)


class Keys:
    """The keys of all workspaces."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def all(self) -> list[Key]:
        """Revoked ones too: revoking the last key must not open the service."""
        with self._engine.connect() as connection:
            return [
                Key(*row) for row in connection.execute(api_keys.select().order_by("created_at"))
            ]

    def create(self, workspace: str = DEFAULT_WORKSPACE) -> str:
        """Returns the secret, which can never be had again."""
        check_workspace(workspace)
        with self._engine.begin() as connection:
            return _insert(connection, workspace)

    def create_first(self, path: Path) -> bool:
        """If there has never been a key, make one and write it where only its owner can read."""
        with exclusive(self._engine) as connection:
            if connection.scalar(sa.select(api_keys.c.id)):
                return False
            path.unlink(missing_ok=True)
            with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                print(_insert(connection, DEFAULT_WORKSPACE), file=file)
        return True

    def revoke(self, key_id: str) -> None:
        """The row stays."""
        with self._engine.begin() as connection:
            if not connection.execute(
                api_keys.update().filter_by(id=key_id).values(revoked_at=Now())
            ).rowcount:
                raise not_found("key", key_id)


def _insert(connection: sa.Connection, workspace: str) -> str:
    key_id = secrets.token_hex(6)
    secret = f"pm_{key_id}_{secrets.token_hex(32)}"
    connection.execute(
        api_keys.insert().values(
            id=key_id, digest=digest(secret.encode()), workspace=workspace, created_at=Now()
        )
    )
    return secret
