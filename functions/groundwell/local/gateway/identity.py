"""Who is calling: the API key admits a request, and the token names its role."""

import hmac
from typing import Any

import jwt
from werkzeug import Request

from groundwell.local.gateway.errors import GatewayError
from groundwell.local.keys import Keys

Claims = dict[str, Any]

_CLOCK_SKEW_SECONDS = 30


def authenticate(request: Request, keys: Keys) -> Claims:
    api_key = request.headers.get("apikey") or request.args.get("apikey")
    hint = "Send the anon key or the service key in the `apikey` header."
    if not api_key:
        raise GatewayError(401, None, "No API key found in request", hint=hint)
    known = (keys.anon_key, keys.service_key)
    if not any(hmac.compare_digest(api_key.encode(), key.encode()) for key in known):
        raise GatewayError(401, None, "Invalid API key", hint=hint)

    scheme, _, token = request.headers.get("Authorization", f"Bearer {api_key}").partition(" ")
    claims = _verify(token.strip(), keys) if scheme.lower() == "bearer" else {}
    # Refuse the role `none`, which PostgreSQL takes to mean the role that logged in.
    if not isinstance(claims.setdefault("role", "anon"), str) or claims["role"] == "none":
        raise GatewayError(401, "PGRST303", "The JWT's role is not valid")
    return claims


def _verify(token: str, keys: Keys) -> Claims:
    try:
        return jwt.decode(
            token,
            keys.jwt_secret,
            ["HS256"],
            options={"verify_aud": False},
            leeway=_CLOCK_SKEW_SECONDS,
        )
    except jwt.ExpiredSignatureError:
        raise GatewayError(401, "PGRST303", "JWT expired") from None
    except jwt.ImmatureSignatureError:
        raise GatewayError(401, "PGRST303", "JWT not yet valid") from None
    except jwt.InvalidTokenError:
        raise GatewayError(401, "PGRST301", "The JWT could not be verified") from None
