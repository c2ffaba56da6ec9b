"""The OpenID Connect provider that the REVIEWHUB_OIDC_* variables describe."""

from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from reviewhub.runtime.environment import LOOPBACK, address, choice, variable

PROVIDER_ID = "sso"


@dataclass(frozen=True)
class IdentityProvider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    auth_method: str
    name: str
    scopes: tuple[str, ...]
    name_claim: str
    groups_claim: str
    groups: tuple[tuple[str, str], ...]  # The provider's name for a group, and ours.

    def for_allauth(self) -> dict[str, Any]:
        options = {"server_url": self.issuer, "scope": list(self.scopes), "oauth_pkce_enabled": True}
        options["token_auth_method"] = self.auth_method
        client = {"client_id": self.client_id, "secret": self.client_secret}
        return {
            "provider_class": "reviewhub.web.signing_in.provider.Provider",
            "APPS": [{"provider_id": PROVIDER_ID, "name": self.name, "settings": options, **client}],
        }


def _groups() -> tuple[tuple[str, str], ...]:
    entries = [entry for entry in variable("OIDC_GROUPS").split(",") if entry.strip()]
    pairs = [(entry.rsplit("=", 1)[0].strip(), entry.rsplit("=", 1)[-1].strip()) for entry in entries]
    if not all(theirs and ours for theirs, ours in pairs):
        raise ImproperlyConfigured("REVIEWHUB_OIDC_GROUPS must list groups like `reviewers, Risk Team=risk`.")
    return tuple(pairs)


def identity_provider() -> IdentityProvider | None:
    issuer, client_id = address("OIDC_ISSUER", "https", "http"), variable("OIDC_CLIENT_ID")
    if not issuer and not client_id:
        return None
    if not issuer or not client_id:
        raise ImproperlyConfigured("Single sign-on needs both REVIEWHUB_OIDC_ISSUER and REVIEWHUB_OIDC_CLIENT_ID.")
    # Only TLS shows that an identity came from the provider.
    if issuer.scheme == "http" and issuer.hostname not in LOOPBACK:
        raise ImproperlyConfigured("REVIEWHUB_OIDC_ISSUER must start with https://, unless it is on this machine.")
    scopes = variable("OIDC_SCOPES").replace(",", " ").split()
    return IdentityProvider(
        issuer=issuer.geturl().removesuffix("/.well-known/openid-configuration").rstrip("/"),
        client_id=client_id,
        client_secret=variable("OIDC_CLIENT_SECRET"),
        # The standard's default. allauth goes by what the provider offers, but a client is registered for just one.
        auth_method=choice("OIDC_AUTH_METHOD", "client_secret_basic", "client_secret_post"),
        name=variable("OIDC_NAME") or "single sign-on",
        scopes=tuple(dict.fromkeys(["openid", "profile", "email", *scopes])),
        name_claim=variable("OIDC_NAME_CLAIM") or "preferred_username",
        groups_claim=variable("OIDC_GROUPS_CLAIM") or "groups",
        groups=_groups(),
    )
