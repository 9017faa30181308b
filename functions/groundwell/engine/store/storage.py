"""Objects in Supabase Storage."""

from collections.abc import Callable
from typing import TypeVar
from urllib.parse import quote

import httpx
from storage3.exceptions import StorageApiError

from groundwell.engine.store.gateway import TRANSIENT_STATUSES, TransientError, with_retries
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import NotFoundError, UnavailableError

_Result = TypeVar("_Result")


def object_size(rpc: Rpc, bucket: str, path: str) -> int:
    read = rpc.client.storage.from_(bucket).info
    info = with_retries(lambda: _read_once(read, bucket, path))
    return int(info.get("size") or (info.get("metadata") or {}).get("size") or 0)


def download_object(rpc: Rpc, bucket: str, path: str) -> bytes:
    read = rpc.client.storage.from_(bucket).download
    return with_retries(lambda: _read_once(read, bucket, path))


def _read_once(read: Callable[[str], _Result], bucket: str, path: str) -> _Result:
    try:
        # The SDK unquotes the path, and `%2e%2e` must stay a name.
        return read(quote(path))
    except StorageApiError as error:
        if str(error.status) == "404":
            raise NotFoundError(
                f"Bucket {bucket!r} has no object at this row's path.",
                "Upload it, then update the row or run `groundwell retry`.",
            ) from error
        kind = TransientError if str(error.status) in TRANSIENT_STATUSES else UnavailableError
        raise kind(f"Storage refused the download: {error.message}") from error
    except httpx.TransportError as error:
        kind = UnavailableError if type(error) is httpx.ReadTimeout else TransientError
        raise kind(f"Storage did not answer ({type(error).__name__}).") from error
