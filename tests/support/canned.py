"""A backend with prepared replies, for tests of what is done with a reply."""

from groundwell.api.base import Freshness
from groundwell.api.search import Hit

FRESH = Freshness(fresh=True, pending=0, unembedded=0, failed=0, degraded=None)


def make_hit(path, text, **fields):
    defaults = {
        "source": "public.project_files",
        "source_id": f"key of {path}",
        "source_type": None,
        "heading": None,
        "date": None,
        "start": 0,
        "end": len(text),
        "start_line": 1,
        "end_line": len(text.splitlines()),
        "score": 1,
    }
    return Hit(path=path, text=text, **defaults | fields)


class CannedBackend:
    def __init__(self, **fields):
        self.fields = {"freshness": FRESH} | fields
        self.requests = []

    def call(self, route, request):
        self.requests.append(request)
        return route.reply(**self.fields)
