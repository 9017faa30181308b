import re

from groundwell.api.descriptions import description
from groundwell.resources import resource_path
from groundwell.settings import Settings
from reference_docs import current_references
from reference_docs.settings import settings_reference

PAGES = [resource_path("README.md"), *resource_path("docs").rglob("*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_references_are_not_stale():
    for path, text in current_references().items():
        assert path.read_text(encoding="utf-8") == text, "Run scripts/references"


def test_every_setting_is_described():
    reference = settings_reference()
    for name in Settings.model_fields:
        assert description(Settings, name)
        assert reference.count(f"| `GROUNDWELL_{name.upper()}` |") == 1


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        links = re.findall(r"\]\(([^):#]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8"))
        for path, anchor in links:
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    links = [f"(docs/{page.parent.name}/{page.name}" for page in PAGES[1:]]
    assert [link for link in links if link not in readme] == []
