"""Objects in Supabase Storage."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import httpx
from storage3.exceptions import StorageApiError

from groundwell.errors import NotFoundError, UnavailableError
from groundwell.store.rpc import Rpc

# Paths are quoted because the SDK unquotes them: `%2e%2e` must stay a name.


def object_size(rpc: Rpc, bucket: str, path: str) -> int:
    with _storage_errors(bucket):
        info = rpc.client.storage.from_(bucket).info(quote(path))
    return int(info.get("size") or (info.get("metadata") or {}).get("size") or 0)


def download_object(rpc: Rpc, bucket: str, path: str) -> bytes:
    with _storage_errors(bucket):
        return rpc.client.storage.from_(bucket).download(quote(path))


@contextmanager
def _storage_errors(bucket: str) -> Iterator[None]:
    try:
        yield
    except StorageApiError as error:
        if str(error.status) == "404":
            raise NotFoundError(
                f"Bucket {bucket!r} has no object at this row's path.",
                "Upload it, then update the row or run `groundwell retry`.",
            ) from error
        raise UnavailableError(f"Storage refused the download: {error.message}") from error
    except httpx.TransportError as error:
        raise UnavailableError(f"Storage did not answer ({type(error).__name__}).") from error
