"""Projects of the code app, and a caller's questions about one."""

from uuid import uuid4

OWNER = "00000000-0000-4000-8000-0000000000a1"
OUTSIDER = "00000000-0000-4000-8000-0000000000b2"


class Project:
    """Stores files, given as a mapping from path to text, and waits until they are indexed."""

    def __init__(self, api, files, owner=OWNER):
        self.api = api
        self.id = str(uuid4())
        self._owner = owner
        api.database.execute(
            "insert into projects (id, name, owner_id) values (%s, 'Sample', %s)", [self.id, owner]
        )
        self.write(files)
        api.wait_until_idle()

    def write(self, files):
        self.api.database.execute(
            """insert into project_files (project_id, path, content)
               select %s, * from unnest(%s::text[], %s::text[])
               on conflict (project_id, path) do update set content = excluded.content""",
            [self.id, list(files), list(files.values())],
        )

    def post(self, route, user=None, **fields):
        body = {"projectId": self.id, **fields}
        return self.api.post(f"assemble-context/{route}", body, self.api.token(user or self._owner))

    def ask(self, route, user=None, **fields):
        reply = self.post(route, user, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def refusal(self, route, status, user=None, **fields):
        reply = self.post(route, user, **fields)
        assert reply.status_code == status, reply.text
        return reply.json()["error"]

    def entities(self, query, user=None, **arguments):
        arguments |= {"p_project_id": self.id, "p_query": query}
        reply = self.api.rpc("match_code_entities", arguments, self.api.token(user or self._owner))
        assert reply.status_code == 200, reply.text
        return reply.json()
