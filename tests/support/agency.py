"""Rows of the agency app."""

from groundwell.resources import resource_path


def load_sample(database):
    database.execute(resource_path("sql", "apps", "agency", "sample.sql").read_bytes())


def add_contract(database, name):
    return str(database.value("insert into contracts (name) values (%s) returning id", [name]))


def add_member(database, contract_id, user_id, role):
    database.execute(
        "insert into contract_members (contract_id, user_id, role) values (%s, %s, %s)",
        [contract_id, user_id, role],
    )
