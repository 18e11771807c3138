"""The Celery task, the process that does its work, and the reconciler."""
