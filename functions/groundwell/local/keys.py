"""A home's keys and passwords, all derived from its one secret."""

import hmac
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from groundwell.errors import InvalidRequestError

TOKEN_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Keys:
    secret: str = field(repr=False)

    @cached_property
    def jwt_secret(self) -> str:
        return self._derive("tokens")

    @cached_property
    def signing_secret(self) -> str:
        return self._derive("wake-ups")

    @cached_property
    def console_key(self) -> str:
        return self._derive("console")[:32]

    @cached_property
    def anon_key(self) -> str:
        return self.sign({"role": "anon"})

    @cached_property
    def service_key(self) -> str:
        return self.sign({"role": "service_role"})

    def password(self, role: str) -> str:
        return self._derive(f"role {role}")[:32]

    def user_token(self, user_id: UUID | str, /, **claims: Any) -> str:
        """What Supabase Auth would give this user at sign-in."""
        try:
            subject = str(UUID(str(user_id)))
        except ValueError:
            raise InvalidRequestError(
                f"The user id {user_id!r} is not a UUID.", "Give the user's id in auth.users."
            ) from None
        now = int(time.time())
        signed_in = {"sub": subject, "role": "authenticated", "aud": "authenticated"}
        return self.sign({**signed_in, "iat": now, "exp": now + TOKEN_SECONDS, **claims})

    def sign(self, claims: dict[str, Any]) -> str:
        import jwt

        return jwt.encode({"iss": "groundwell", **claims}, self.jwt_secret, "HS256")

    def _derive(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), "sha256").hexdigest()
