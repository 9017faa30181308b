"""No look-up shows a row that the caller cannot select, or text that has left its row."""

from uuid import uuid4

import pytest

from tests.support.projects import OUTSIDER, OWNER, Project

PUBLIC = {
    "app/open.py": "from app.payroll import raise_pay\n\ndef greet():\n    return 'pay'\n",
    "ARCHITECTURE.md": "Salaries live in `app/payroll.py`, in `pay_grades()`.\n",
}
SECRET = {
    "app/payroll.py": '"""Salaries."""\n\ndef raise_pay():\n    greet()\n\ndef pay_grades(): ...\n',
    "app/payroll_empty.py": "",
    "app/README.md": "The payroll of a fictional firm.\n",
}
QUESTIONS = [
    ("architecture", {}),
    ("source", {"path": "app/payroll.py"}),
    ("source", {"path": "app/payrol.py"}),
    ("source", {"path": "app/payroll_empty.py"}),
    ("source", {"path": "app/payroll_new.py"}),
    ("source", {"qualifiedName": "raise_pay"}),
    ("source", {"qualifiedName": "pay"}),
    ("file-summary", {"path": "app/payroll.py"}),
    ("references", {"name": "greet"}),
    ("references", {"name": "raise_pay"}),
    ("references", {"name": "payroll.raise_pay"}),
    ("calls", {"name": "greet"}),
    ("calls", {"name": "raise_pay", "direction": "callees"}),
    ("grep", {"pattern": "pay", "context": 1}),
    ("files", {}),
    ("files", {"path": "*payroll*"}),
    ("why", {"query": "pay", "path": "app/payroll.py"}),
]


def answers(project, user):
    replies = [project.post(route, user, **fields) for route, fields in QUESTIONS]
    return [(reply.status_code, reply.json()) for reply in replies]


def test_a_second_user_cannot_tell_a_project_from_none(shared_api):
    project = Project(shared_api, PUBLIC | SECRET)
    seen = answers(project, OUTSIDER)
    assert project.entities("pay", OUTSIDER) == []
    assert project.entities("pay", OWNER) != []
    for (route, _), mine, theirs in zip(QUESTIONS, answers(project, OWNER), seen, strict=True):
        assert mine != theirs, route
    project.id = str(uuid4())
    assert answers(project, OUTSIDER) == seen


def test_hidden_files_of_a_shared_project_look_like_absent_ones(api):
    api.database.execute(
        f"create policy shared on project_files to authenticated using (path in {tuple(PUBLIC)})"
    )
    with_secrets, without = Project(api, PUBLIC | SECRET), Project(api, PUBLIC)
    api.stop_functions()
    with_secrets.write({"app/payroll_new.py": "PENDING = 1\n"})
    api.database.execute("select groundwell.set_worker_url('code', null)")
    api.resume_functions(sweep=False)

    assert answers(with_secrets, OUTSIDER) == answers(without, OUTSIDER)
    assert with_secrets.entities("pay greet", OUTSIDER)[0]["name"] == "greet"
    assert {e["file_path"] for e in with_secrets.entities("pay greet", OUTSIDER)} == {"app/open.py"}
    question = {"query": "pay", "path": "app/open.py"}
    assert with_secrets.ask("why", OWNER, **question)["standing"]["rank"] > 1
    assert with_secrets.ask("why", OUTSIDER, **question)["standing"]["rank"] == 1


def test_the_functions_behind_the_rpcs_are_out_of_reach(shared_api):
    with pytest.raises(Exception, match="permission denied for schema groundwell"):
        shared_api.database.as_user(OUTSIDER).rows("select groundwell.project_map(null)")


def test_an_edited_files_old_text_is_never_returned(api):
    project = Project(api, {"pay.py": '"""Obsolete."""\n\ndef obsolete_rate():\n    return 1\n'})
    questions = [
        ("source", {"path": "pay.py"}),
        ("source", {"qualifiedName": "rate"}),
        ("file-summary", {"path": "pay.py"}),
        ("references", {"name": "def"}),
        ("grep", {"pattern": "def"}),
        ("architecture", {}),
    ]

    def everything(**more):
        texts = [project.post(route, **fields, **more).text for route, fields in questions]
        return [text.lower() for text in (*texts, str(project.entities("rate")))]

    assert all("obsolete" in text for text in everything())
    worker = api.database.value("select worker_url from groundwell.collections where name = 'code'")
    api.stop_functions()
    api.database.execute("select groundwell.set_worker_url('code', null)")
    api.resume_functions(sweep=False)
    project.write({"pay.py": "def current_rate():\n    return 2\n"})

    assert not any("obsolete" in text for text in everything())
    assert project.refusal("source", 409, path="pay.py")["code"] == "pending"
    assert project.ask("file-summary", path="pay.py")["state"] == "pending"
    assert project.ask("why", query="rate", path="pay.py")["verdict"] == "pending"
    assert "Not searched: 1 pending file" in project.ask("references", name="def")["text"]
    blueprint = project.ask("architecture")
    assert ("1 pending" in blueprint["text"], blueprint["freshness"]["pending"]) == (True, 1)

    api.database.execute("select groundwell.set_worker_url('code', %s)", [worker])
    api.database.execute("select groundwell.sweep()")
    assert all("current_rate" in text for text in everything(waitMs=20_000))


def test_a_failed_file_gives_its_reason(shared_api):
    project = Project(shared_api, {"pay.py": "RATE = 1\n"})
    shared_api.database.execute(
        """update groundwell.documents set state = 'failed', reason = 'Out of memory.'
           where title = 'pay.py'"""
    )
    assert "Out of memory." in project.refusal("source", 422, path="pay.py")["message"]
    why = project.ask("why", query="rate", path="pay.py")
    assert (why["verdict"], why["freshness"]["failed"]) == ("failed", 1)
