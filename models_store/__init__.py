"""What the service keeps: jobs, names and keys in SQL, and files in a folder or on S3."""
