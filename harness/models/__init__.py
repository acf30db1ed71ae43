"""The one way to a language model: access, the provider, the meter and the gateway."""
