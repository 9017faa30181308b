"""As much of Google Cloud's REST APIs as OpenTofu's provider needs to apply infra/gcp.

It stores what it is sent and checks nothing, so it shows what would be asked of Google, and not
that Google would agree."""

import base64
import hashlib
import json
import re

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug import Request, Response

from groundwell.local.web import WebServer

PROJECT = "fictional"
# Outside Google's own universe, the provider skips its one call to a fixed address.
PROVIDER_OVERRIDE = 'provider "google" {\n  universe_domain = "invalid"\n}\n'

_APIS = {
    "ARTIFACT_REGISTRY": "artifactregistry/v1",
    "CLOUDFUNCTIONS2": "cloudfunctions/v2",
    "CLOUD_RUN_V2": "run/v2",
    "COMPUTE": "compute/v1",
    "IAM": "iam/v1",
    "IAM_BETA": "iam/v1",
    "RESOURCE_MANAGER": "resourcemanager/v1",
    "SECRET_MANAGER": "secretmanager/v1",
    "SERVICE_USAGE": "serviceusage/v1",
    "STORAGE": "storage/v1",
}
_LONG_RUNNING = ("artifactregistry", "cloudfunctions", "serviceusage")


class FakeGcp:
    def __init__(self):
        self.resources = {f"projects/{PROJECT}": {"name": PROJECT, "projectNumber": "1"}}
        self.policies = {}
        self.writes = []
        self.fails_builds = False
        self._server = WebServer(Request.application(self._answer), threads=12)
        url = self._server.url
        self.environment = {
            **{f"GOOGLE_{name}_CUSTOM_ENDPOINT": f"{url}/{path}/" for name, path in _APIS.items()},
            "GOOGLE_CREDENTIALS": _fake_credentials(f"{url}/token"),
            # Or a library would look for the real metadata server.
            "GCE_METADATA_HOST": url.removeprefix("http://"),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.close()

    def grants(self, member):
        """The resources on which a member has a role, and that role."""
        return {
            (name, binding["role"])
            for name, policy in self.policies.items()
            for binding in policy.get("bindings", ())
            if member in binding["members"]
        }

    def _answer(self, request):
        api, _, path = request.path.removeprefix("/upload").strip("/").split("/", 2)
        name, _, verb = path.partition(":")
        name = re.sub(r"^projects/(-|1)(?=/|$)", f"projects/{PROJECT}", name)
        if request.method != "GET" and verb != "getIamPolicy":
            self.writes.append(f"{request.method} {path} {request.query_string.decode()}")
        if verb:
            found = self._act(name, verb, request.get_json(silent=True))
        elif request.method == "POST":
            found = self._create(name, request)
        else:
            found = self._existing(name, request)
        if found is None:
            return Response('{"error": {"code": 404}}', 404, mimetype="application/json")
        if self.fails_builds and request.method == "POST" and name.endswith("/functions"):
            failure = {"code": 3, "message": "Build failed"}
            found = {"name": "operations/1", "done": True, "error": failure}
        elif api in _LONG_RUNNING and request.method != "GET" and "Iam" not in verb:
            found = {"name": "operations/1", "done": True, "response": found}
        return Response(json.dumps(found), mimetype="application/json")

    def _existing(self, name, request):
        if name.endswith(("/services", "/o")):
            below = [item for key, item in self.resources.items() if key.startswith(f"{name}/")]
            return {"services" if name.endswith("/services") else "items": below}
        if request.method == "DELETE":
            return self.resources.pop(name, None) and {}
        if request.method == "PATCH":
            self.resources[name] = _merged(self.resources[name], request.get_json())
        return self.resources.get(name)

    def _create(self, parent, request):
        body = request.get_json(silent=True) or {}
        if parent == "b":
            body |= {"id": body["name"], "projectNumber": "1", "location": body["location"].upper()}
            return self._store(f"b/{body['name']}", body)
        if parent.endswith("/o"):
            return self._store_object(parent, request)
        if parent.endswith("/serviceAccounts"):
            key = f"{body['accountId']}@{PROJECT}.iam.gserviceaccount.com"
            body = body["serviceAccount"] | {"email": key, "projectId": PROJECT}
        else:
            (key,) = (value for name, value in request.args.items() if name.lower().endswith("id"))
        if parent.endswith("/functions"):
            body["serviceConfig"]["uri"] = f"{self._server.url}/{key}"
        return self._store(f"{parent}/{key}", body | {"name": f"{parent}/{key}"})

    def _store_object(self, parent, request):
        parts = request.get_data().split(b"\r\n--" + request.mimetype_params["boundary"].encode())
        described, content = (part.partition(b"\r\n\r\n")[2] for part in parts[:2])
        md5 = base64.b64encode(hashlib.md5(content).digest()).decode()
        made = json.loads(described) | request.args.to_dict()
        made |= {"md5Hash": md5, "size": str(len(content)), "generation": "1"}
        return self._store(f"{parent}/{made['name']}", made)

    def _act(self, name, verb, body):
        match verb:
            case "getIamPolicy":
                return self.policies.get(name, {"etag": "AA=="})
            case "setIamPolicy":
                self.policies[name] = body["policy"]
                return body["policy"]
            case "batchEnable":
                for service in body["serviceIds"]:
                    self._act(f"{name}/{service}", "enable", {})
                return {}
            case "enable" if "/services/" in name:
                return self._store(name, {"name": name, "state": "ENABLED"})
            case "addVersion":
                number = sum(key.startswith(f"{name}/versions/") for key in self.resources) + 1
                name = f"{name}/versions/{number}"
                return self._store(name, body | {"name": name, "state": "ENABLED"})
            case "destroy":
                return self._store(name, {"name": name, "state": "DESTROYED"})
        return self.resources.get(name)

    def _store(self, name, resource):
        self.resources[name] = resource
        return resource


def _merged(old, new):
    nested = {k: old[k] | v for k, v in new.items() if isinstance(v, dict) and k in old}
    return old | new | nested


def _fake_credentials(token_url):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return json.dumps(
        {
            "type": "service_account",
            "client_email": "deployer@fictional.invalid",
            "private_key": key.decode(),
            "token_uri": token_url,
            "universe_domain": "invalid",
        }
    )
