"""Runs real Spring Boot on scenarios and records what it does."""
