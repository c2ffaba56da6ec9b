"""What OpenID Connect asks of a client and django-allauth leaves to us, against a provider that is scripted."""

import base64
import time
from urllib.parse import parse_qs

import httpx
import jwt
import pytest

BOTH = ["client_secret_basic", "client_secret_post"]


def sign_in(embedded, provider, subject_in_userinfo="ada", **variables):
    issuer = provider.url()
    endpoints = {f"{name}_endpoint": provider.url(f"/{name}") for name in ("authorization", "token", "userinfo")}
    about = {"issuer": issuer, "jwks_uri": provider.url("/keys"), "token_endpoint_auth_methods_supported": BOTH}
    provider.on("/.well-known/openid-configuration", about | endpoints)
    claims = {"iss": issuer, "aud": "hub", "sub": "ada", "exp": time.time() + 600}
    provider.on("/token", {"access_token": "a", "id_token": jwt.encode(claims, jwt.Key.load(b"k" * 32, "HS256"))})
    provider.on("/userinfo", {"sub": subject_in_userinfo})
    given = {"ISSUER": issuer, "CLIENT_ID": "hub", "CLIENT_SECRET": "its-secret", **variables}
    embedded.env |= {f"REVIEWHUB_OIDC_{name}": value for name, value in given.items()}
    with httpx.Client(base_url=embedded.start().url, trust_env=False, timeout=60) as client:
        form = {"csrfmiddlewaretoken": client.get("/accounts/login/").cookies["reviewhub_csrf"]}
        leaving = httpx.URL(client.post("/accounts/sso/", data=form).headers["Refresh"].partition("url=")[2])
        return client.get("/accounts/sso/callback/", params={"code": "c", "state": leaving.params["state"]})


@pytest.mark.parametrize(
    ("variables", "in_header", "in_body"),
    [
        ({}, f"Basic {base64.b64encode(b'hub:its-secret').decode()}", None),
        ({"AUTH_METHOD": "client_secret_post"}, None, ["its-secret"]),
    ],
)
def test_the_secret_goes_as_the_standards_default_unless_the_client_is_registered_otherwise(
    embedded, endpoint, variables, in_header, in_body
):
    assert sign_in(embedded, endpoint, **variables).is_redirect
    (request,) = endpoint.received("/token")
    assert request.headers["Authorization"] == in_header
    assert parse_qs(request.body.decode()).get("client_secret") == in_body


def test_an_answer_that_names_two_people_lets_neither_in(embedded, endpoint):
    assert sign_in(embedded, endpoint, subject_in_userinfo="grace").status_code == 403
