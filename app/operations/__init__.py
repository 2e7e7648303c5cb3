"""Running the service: health, load, metrics, logs and backups."""
