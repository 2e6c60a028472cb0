"""What a running installation tells its operator: health, logs and metrics."""
