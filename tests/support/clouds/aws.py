"""moto's server, and the events that a Lambda function URL sends."""

import base64
import json
import os

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app

from groundwell.local.web import WebServer

REGION = "us-east-1"


class FakeAws:
    def __init__(self):
        self._server = WebServer(DomainDispatcherApplication(create_backend_app), threads=8)
        self.environment = {
            "AWS_ENDPOINT_URL": self._server.url,
            "AWS_ACCESS_KEY_ID": "fake",
            "AWS_SECRET_ACCESS_KEY": "fake",
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.close()

    def client(self, service):
        session = boto3.Session("fake", "fake", region_name=REGION)
        return session.client(service, endpoint_url=self._server.url)

    def store_secret(self, name, variables):
        made = self.client("secretsmanager").create_secret(
            Name=name, SecretString=json.dumps(variables)
        )
        return made["ARN"]


def url_event(path, body, headers):
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": "",
        "headers": {name.lower(): value for name, value in headers.items()},
        "requestContext": {
            "http": {
                "method": "POST",
                "path": path,
                "protocol": "HTTP/1.1",
                "sourceIp": "127.0.0.1",
            }
        },
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def reply_body(reply):
    body = reply["body"]
    return base64.b64decode(body) if reply.get("isBase64Encoded") else body.encode()
