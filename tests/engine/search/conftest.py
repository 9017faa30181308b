import pytest

from groundwell.engine.models.spec import ModelSpec
from tests.support.api import Api

PAPERS = """
create table papers (
  id serial primary key, client text, title text, body text, kind text, dated timestamptz);
create index on papers (client);
grant select on papers to service_role;
select groundwell.watch(
  source => 'public.papers', collection => 'knowledge', scope_column => 'client',
  content_column => 'body', title_column => 'title', date_column => 'dated',
  source_type_column => 'kind')"""


def serve(databases, model):
    with databases.migrated() as database, Api(database) as api:
        api.set_model(model)
        database.execute(PAPERS)
        yield api


@pytest.fixture(scope="module")
def keywords_api(databases):
    yield from serve(databases, None)


@pytest.fixture(scope="module")
def hybrid_api(databases):
    yield from serve(databases, str(ModelSpec.parse("local")))
