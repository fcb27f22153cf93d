"""How long Spring takes from SIGTERM to exit."""
