import pytest

from tests.support.api import Api
from tests.support.memos import Memos
from tests.support.projects import Project

CART = '''"""A shopper's cart. Prices are in cents."""

from dataclasses import dataclass

from shop.money import add_tax

MOST_ITEMS = 99


@dataclass
class Cart:
    """What a shopper means to buy."""

    owner: str
    prices: list[int]

    @property
    def total(self):
        """The sum of the prices, with tax."""
        return add_tax(sum(self.prices))

    def empty(self):
        self.prices.clear()
'''
SHOP = {
    "shop/__init__.py": '"""A fictional shop."""\n',
    "shop/cart.py": CART,
    "shop/money.py": "def add_tax(cents):\n    return cents * 1.2\n\ndef add_tax_later(): ...\n",
    "shop/orders.py": "class Order:\n    def total(self):\n        return 0\n",
    "shop/receipt.html": "<p>{{ add_tax }}</p>\n",
    "shop/empty.py": "",
    "tests/test_money.py": "def test_tax():\n    assert add_tax(10) == 12\n",
    "README.md": "# Shop\n\nSells fictional things to nobody.\n\n## Running\n\nRun it.\n",
}


@pytest.fixture(scope="module")
def shared_api(databases):
    """For tests that only add projects of their own."""
    with databases.migrated() as database, Api(database) as api:
        yield api


@pytest.fixture(scope="module")
def shop_files():
    return SHOP


@pytest.fixture(scope="module")
def shop(shared_api):
    return Project(shared_api, SHOP)


@pytest.fixture(scope="module")
def memos(shared_api):
    return Memos(shared_api)
