import pytest

from tests.support.api import Api
from tests.support.commands import hosted_shell
from tests.support.folders import write_files

SHOP = {
    "shop/intent_engine.py": '''"""Works out what a customer wants."""


class IntentEngine:
    """Classifies a message by its intent."""

    def classify(self, message):
        return "refund" if "money back" in message else "question"
''',
    "shop/router.py": """from shop.intent_engine import IntentEngine


def route(message):
    return IntentEngine().classify(message)
""",
    "web/basket.ts": "export const basketTotal = (prices: number[]) => prices.length;\n",
    ".gitignore": "build/\n",
    "build/out.js": "var built = 1;\n",
    ".env": "TOKEN=not-a-real-one\n",
    "blank.py": "\n",
}


@pytest.fixture(scope="package")
def shared_api(databases):
    with databases.migrated() as database, Api(database) as api:
        yield api


@pytest.fixture(scope="package")
def shell(shared_api):
    return hosted_shell(shared_api)


@pytest.fixture(scope="package")
def shop(shell, tmp_path_factory):
    """A folder that is indexed as the project `shop`. Tests leave it as it is."""
    folder = write_files(tmp_path_factory.mktemp("code") / "shop", SHOP)
    shell.run(f"index {folder}")
    return folder


@pytest.fixture
def shop_files():
    return dict(SHOP)
