"""The three methods. Each trains an embedding, and cuts its points into clusters."""
