"""Alembic migrations, applied when any process of the service starts."""
