"""What surrounds the work: limits, progress, threads, devices and files of arrays."""
