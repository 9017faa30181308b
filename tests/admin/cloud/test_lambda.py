"""The Lambda adapter, against moto's Secrets Manager."""

import json
from uuid import uuid4

import pytest
from flask import Response

from groundwell.http.aws_lambda import REFRESH_SECONDS, LambdaFunction
from groundwell.settings import MEGABYTE
from tests.support.clouds import sealed_environment
from tests.support.clouds.aws import reply_body, url_event

ORIGIN = "https://app.example"


class Instance:
    """A warm function that answers with its signing secret, as many times as it is asked to."""

    def __init__(self, aws):
        self.now = 1000.0
        self.name = uuid4().hex
        self.secrets = aws.client("secretsmanager")
        aws.store_secret(self.name, {"GROUNDWELL_SIGNING_SECRET": "first"})
        self._function = LambdaFunction(
            lambda settings: lambda request: Response(settings.signing_secret * int(request.data)),
            {"SECRET_ARN": self.name, "GROUNDWELL_CORS_ORIGINS": ORIGIN},
            lambda: self.now,
        )

    def store(self, text):
        self.secrets.put_secret_value(SecretId=self.name, SecretString=text)

    def ask(self, times=1):
        reply = self._function(url_event("/", str(times).encode(), {"Origin": ORIGIN}), None)
        if reply["statusCode"] != 200:
            assert reply["headers"]["access-control-allow-origin"] == ORIGIN
        return reply["statusCode"], reply_body(reply).decode()


@pytest.fixture
def instance(aws, monkeypatch):
    monkeypatch.setattr("boto3.DEFAULT_SESSION", None)
    with sealed_environment(**aws.environment):
        yield Instance(aws)


def test_a_warm_instance_picks_up_a_rotated_secret(instance):
    assert instance.ask() == (200, "first")
    instance.store('{"GROUNDWELL_SIGNING_SECRET": "second"}')
    assert instance.ask() == (200, "first")
    instance.now += REFRESH_SECONDS
    assert instance.ask() == (200, "second")


def test_a_failed_refresh_keeps_the_keys_that_were_read(instance):
    instance.ask()
    instance.secrets.delete_secret(SecretId=instance.name)
    instance.now += REFRESH_SECONDS
    assert instance.ask() == (200, "first")


def test_a_cold_start_without_its_secret_says_so_and_recovers(instance):
    instance.secrets.delete_secret(SecretId=instance.name)
    status, body = instance.ask()
    assert status == 503
    assert "secret could not be read (InvalidRequestException)" in body
    instance.secrets.restore_secret(SecretId=instance.name)
    assert instance.ask() == (200, "first")


@pytest.mark.parametrize("text", ["hunter2", '["hunter2"]'])
def test_a_secret_of_the_wrong_shape_is_named_but_not_quoted(instance, text):
    instance.store(text)
    status, body = instance.ask()
    assert (status, json.loads(body)["error"]["code"]) == (500, "misconfigured")
    assert "hunter2" not in body


def test_a_reply_that_lambda_would_drop_becomes_a_clear_error(instance):
    assert instance.ask(MEGABYTE)[0] == 200
    status, body = instance.ask(2 * MEGABYTE)
    assert (status, json.loads(body)["error"]["code"]) == (500, "reply_too_large")
