"""Which health URLs Spring serves, and what each says while a store is down."""
