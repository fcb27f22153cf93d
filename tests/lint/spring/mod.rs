//! Replays what real Spring Boot did. `tests/spring/record.py` makes the recordings.

mod binding;
mod health;
mod scenario;
mod shutdown;
