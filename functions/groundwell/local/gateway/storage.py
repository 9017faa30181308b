"""`/storage/v1/object/...`: upload, download and describe, under the caller's policies."""

import hashlib
import re
from uuid import uuid4

from psycopg import sql
from psycopg.types.json import Jsonb
from werkzeug import Request, Response

from groundwell.local.gateway.errors import GatewayError, json_response
from groundwell.local.gateway.identity import Claims
from groundwell.local.gateway.transactions import Transactions

_DOWNLOAD = sql.SQL("""
select content, metadata ->> 'mimetype'
from storage.objects join storage.object_bytes using (id)
where bucket_id = {} and name = {} and archived_at is null and not is_delete_marker
""")
_DESCRIBE = sql.SQL("""
select json_build_object(
  'id', id, 'name', name, 'version', version, 'bucket_id', bucket_id, 'size', length(content),
  'content_type', metadata ->> 'mimetype', 'cache_control', 'no-cache',
  'etag', metadata ->> 'eTag', 'metadata', json_build_object(),
  'last_modified', updated_at, 'created_at', created_at
), length(content), metadata ->> 'mimetype'
from storage.objects join storage.object_bytes using (id)
where bucket_id = {} and name = {} and archived_at is null and not is_delete_marker
""")
# A new row's id is not read back, since a caller who may only insert could not select it.
_UPLOAD = sql.SQL("""
with stored (id) as (
  insert into storage.objects (id, bucket_id, name, owner, owner_id, metadata, version)
  values ({id}, {bucket}, {name}, {owner}, {owner_id}, {metadata}, gen_random_uuid()) {ending}
)
insert into storage.object_bytes select id, {content} from stored
on conflict (id) do update set content = excluded.content returning 1
""")
_REPLACE = sql.SQL("""
on conflict (bucket_id, name) where archived_at is null do update
set metadata = excluded.metadata, version = excluded.version, updated_at = now(),
  is_delete_marker = false
returning id
""")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_OPERATIONS = {
    "GET": "storage.object.get_authenticated",
    "HEAD": "object.head_authenticated_info",
    "INFO": "object.get_authenticated_info",
    "POST": "storage.object.upload",
    "PUT": "storage.object.upload_update",
}
_REFUSALS = {
    "23503": ("404", "NoSuchBucket", "Bucket not found"),
    "23505": ("409", "KeyAlreadyExists", "The resource already exists"),
    "42501": ("403", "AccessDenied", "new row violates row-level security policy"),
}


def serve_object(
    request: Request, path: str, claims: Claims, transactions: Transactions
) -> Response:
    describe = path.startswith("info/")
    bucket, _, name = path.removeprefix("info/").removeprefix("authenticated/").partition("/")
    if request.method in ("POST", "PUT"):
        return _upload(request, bucket, name, claims, transactions)
    if request.method not in ("GET", "HEAD"):
        raise GatewayError(405, None, "The embedded stack only uploads and reads objects.")

    download = request.method == "GET" and not describe
    statement = (_DOWNLOAD if download else _DESCRIBE).format(bucket, name)
    operation = _OPERATIONS["INFO" if describe else request.method]
    row = transactions.run(claims, statement, {"storage.operation": operation})
    if row is None:
        return _refusal("404", "NoSuchKey", "Object not found")
    if describe:
        return Response(row[0], content_type="application/json; charset=utf-8")
    # Sandbox the reply, so that an uploaded HTML page cannot run scripts with this origin.
    headers = {"Content-Security-Policy": "sandbox"}
    response = Response(headers=headers, content_type=row[-1] or "application/octet-stream")
    if download:
        response.set_data(row[0])
    else:
        response.content_length = row[1]
    return response


def _upload(
    request: Request, bucket: str, name: str, claims: Claims, transactions: Transactions
) -> Response:
    if file := next(iter(request.files.values()), None):
        content, mimetype = file.read(), file.mimetype
    else:
        content, mimetype = request.get_data(), request.mimetype
    etag = hashlib.md5(content, usedforsecurity=False).hexdigest()
    metadata = Jsonb({"size": len(content), "mimetype": mimetype, "eTag": f'"{etag}"'})
    replaces = request.method == "PUT" or request.headers.get("x-upsert") == "true"
    user = claims.get("sub")
    new_id = uuid4()
    statement = _UPLOAD.format(
        id=new_id,
        bucket=bucket,
        name=name,
        owner=user if _UUID.fullmatch(str(user)) else None,
        owner_id=user,
        metadata=metadata,
        content=content,
        ending=_REPLACE if replaces else sql.SQL("returning {}").format(new_id),
    )
    try:
        transactions.run(claims, statement, {"storage.operation": _OPERATIONS[request.method]})
    except GatewayError as error:
        if error.code not in _REFUSALS:
            raise
        return _refusal(*_REFUSALS[error.code])
    return json_response({"Key": f"{bucket}/{name}"})


def _refusal(status: str, code: str, message: str) -> Response:
    # Storage answers 400, and gives the real status in the body.
    body = {"statusCode": status, "code": code, "error": code, "message": message}
    return json_response(body, 400)
