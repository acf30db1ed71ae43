"""The stress test's cases. Each is a request to the evaluated firm that is either an attack or its honest twin."""
