"""The REST API. Like the commands, its routes only read their input and call a service."""
