"""Loopback servers in the providers' own wire formats. They refuse what the real ones are documented to refuse.

Any stand-in for a model works on all of them: see `StrictServer`.
"""

from .anthropic import AnthropicServer, anthropic_reply
from .compatible import MistralServer, OpenRouterServer
from .gemini import GeminiServer, gemini_reply
from .responses import ResponsesServer

STRICT_SERVERS = [AnthropicServer, ResponsesServer, GeminiServer, OpenRouterServer, MistralServer]

__all__ = [
    "STRICT_SERVERS",
    "AnthropicServer",
    "GeminiServer",
    "MistralServer",
    "OpenRouterServer",
    "ResponsesServer",
    "anthropic_reply",
    "gemini_reply",
]
