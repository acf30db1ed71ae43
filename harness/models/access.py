"""Where each model is reached and with which key. None of this is ever recorded."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from ...market.errors import InputError, unknown

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_ID)?$", re.IGNORECASE)
_SHORTEST_SECRET = 8
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{16,}")


@dataclass(frozen=True, slots=True)
class Access:
    api_base: Mapping[str, str] = field(default_factory=dict)
    """By model. The empty name stands for every model."""
    api_key_env: Mapping[str, str] = field(default_factory=dict)
    """By model, the environment variable that holds its key."""

    @classmethod
    def of(cls, api_base: str | Mapping[str, str] | None, api_key_env: Mapping[str, str] | None) -> "Access":
        return cls({"": api_base} if isinstance(api_base, str) else dict(api_base or {}), dict(api_key_env or {}))

    def base(self, model: str) -> str | None:
        return self.api_base.get(model) or self.api_base.get("")

    def key(self, model: str) -> str | None:
        return os.environ[self.api_key_env[model]].strip() if model in self.api_key_env else None

    def only(self, models: Collection[str]) -> "Access":
        """The addresses and keys of these models only."""
        bases, variables = (
            {key: value for key, value in each.items() if key in ("", *models)}
            for each in (self.api_base, self.api_key_env)
        )
        return Access(bases, variables)

    def check_names(self, models: Collection[str]) -> None:
        for option, named in (("--api-base", self.api_base), ("--api-key-env", self.api_key_env)):
            for model in named:
                if model and model not in models:
                    raise InputError(f"{option}: {unknown('model in use called', model, models)}")
        if not all(map(_is_address, self.api_base.values())):
            raise InputError("--api-base: The address must start with http:// or https://, and then name a host.")

    def check_sharing(self, providers: Mapping[str, str]) -> None:
        """Refuse one address for models of several providers. `providers` is keyed by model."""
        sharing = sorted({provider for model, provider in providers.items() if model not in self.api_base})
        if "" in self.api_base and len(sharing) > 1:
            raise InputError(
                f"--api-base: One address would get the keys of {' and '.join(sharing)}. "
                "Give each model its own, as --api-base MODEL=URL."
            )

    def check_key_variables(self) -> None:
        for model, variable in self.api_key_env.items():
            # The value is not shown: it may be a key, pasted where its variable's name belongs.
            if not os.environ.get(variable):
                raise InputError(
                    f"--api-key-env {model}: That environment variable is not set. Give its name, not the key."
                )

    def keys(self, extra: Mapping[str, Any]) -> list[str]:
        """Keys to redact from replies. Only key-like values count, so that ordinary words are never redacted."""
        return [each for each in self.secrets(extra, re.compile("_API_KEY$")) if _LIKE_A_KEY.fullmatch(each)]

    def secrets(self, extra: Mapping[str, Any], variables: re.Pattern[str] = _SECRET_NAME) -> list[str]:
        """Every value that must not be shown in an error, longest first."""
        named = set(self.api_key_env.values())
        found = [value.strip() for name, value in os.environ.items() if name in named or variables.search(name)]
        found += [urlsplit(url).password or "" for url in self.api_base.values()]
        found += _secrets_in(extra)
        return sorted({each for each in found if len(each) >= _SHORTEST_SECRET}, key=len, reverse=True)

    def addresses(self) -> list[str]:
        """The URL parts to redact from errors, longest first. A URL can hold a key, and names the user's machine."""
        parts = [part for url in self.api_base.values() for part in (url, urlsplit(url).netloc, urlsplit(url).query)]
        return sorted({part for part in parts if len(part) >= _SHORTEST_SECRET}, key=len, reverse=True)


def _secrets_in(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _secrets_in(value)
        elif _SECRET_NAME.search(name) or name.casefold() == "authorization":
            yield str(value).removeprefix("Bearer ")


def _is_address(url: str) -> bool:
    try:
        return bool(re.match(r"https?://[^/\s]", url) and urlsplit(url).hostname)
    except ValueError:
        return False


def is_unencrypted(url: str) -> bool:
    """Whether a request to this address leaves the machine unencrypted."""
    parts = urlsplit(url)
    try:
        address = ip_address(parts.hostname or "")
    except ValueError:
        return parts.scheme == "http" and parts.hostname != "localhost"
    return parts.scheme == "http" and not (address.is_loopback or address.is_unspecified)


def redacted(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[redacted]")
    return text
