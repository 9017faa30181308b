"""`groundwell suggest` proposes no secret, whatever its column is called. All are fictional."""

import pytest

from tests.support.commands import Shell

SECRETS = {
    "six digits": "482913",
    "short code": "K7QX-29MB",
    "letters only": "QXMBTZ",
    "password": "sunflower",
    "card": "4000 0000 0000 0002",
    "recovery codes": "AAAA BBBB CCCC",
    "app password": "abcd efgh ijkl mnop",
    "key": "fake_" + "a1B2" * 8,
    "header": "Bearer fakefakefakefakefake",
    "private key": "-----BEGIN PRIVATE KEY-----\nnot a real key\n",
    "url": "connect to postgres://app:fake@db.example/app please",
    "assignment": "export DB_PASSWORD=fake and restart",
    "json": '{"note": "for the sync", "access_token": "fake"}',
    "sms": "Your verification code is 482913.",
    "link": "Click here: https://app.example/reset?token=fakefake",
    "seed phrase": " ".join(["apple", "river", "stone"] * 4),
}
TABLES = {
    "otp_codes": "code text, description text",
    "password_resets": "note text",
    "mfa_factors": "name text",
    "security_questions": "question text, answer text",
    "user_sessions": "description text",
    "gift_cards": "message text",
    "env_vars": "name text, description text",
    '"verificationRequests"': "name text",
    "sign_ins": "name text, expires_at timestamptz, attempts int",
    "options": "name text, value text",
}


@pytest.fixture(scope="module")
def proposals(databases):
    with databases.blank() as database:
        for name, columns in TABLES.items():
            database.execute(f"create table {name} (id int primary key, {columns})")
        for place, secret in enumerate(SECRETS.values()):
            database.execute(f"create table t{place} (id int primary key, title text, wert text)")
            database.execute(f"insert into t{place} values (1, 'A title', %s)", [secret])
        database.execute(
            """create table shares (token text primary key, note text);
            create table rooms (id int primary key, name text, code text, kennwort text);
            create table outgoing (id int primary key, subject text, body text);
            insert into outgoing values (1, 'Sign in', 'Your code is 482913.');
            create table chat_sessions (id int primary key, title text, frage text, code text);
            insert into chat_sessions values
              (1, 'My password', 'I forgot my password. Error code 500?', 'for row in rows: pass'),
              (2, '予算', '来月の広告予算はいくらですか', 'return the_total');"""
        )
        found = Shell(database_url=database.url).json("suggest")["proposals"]
    return {each["subject"].removeprefix("public."): each for each in found}


def indexed(proposal):
    arguments = proposal["arguments"]
    return {*arguments.get("content_columns", []), arguments.get("title_column")} - {None}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_under_an_unknown_name_is_left_out(proposals, kind):
    assert indexed(proposals[f"t{list(SECRETS).index(kind)}"]) == {"title"}


@pytest.mark.parametrize("table", [*TABLES, "shares"])
def test_a_table_of_credentials_is_left_out(proposals, table):
    assert proposals[table]["leftOut"] == "settings, logs or credentials"


def test_an_unknown_name_needs_a_sample_that_shows_words(proposals):
    assert indexed(proposals["rooms"]) == {"name"}
    assert "Left out, in case they are secret: code, kennwort." in proposals["rooms"]["notes"]
    assert indexed(proposals["chat_sessions"]) == {"title", "frage", "code"}


def test_a_known_name_does_not_excuse_a_sample_that_shows_secrets(proposals):
    assert indexed(proposals["outgoing"]) == {"subject"}
