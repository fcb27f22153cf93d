"""Which shutdown settings Spring binds, out of many competing sources."""
