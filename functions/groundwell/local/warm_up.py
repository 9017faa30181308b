"""Loads the embedding models that are in use, so that the first search does not wait for them."""

from contextlib import suppress

from groundwell.admin.database import Connection
from groundwell.engine.models.registry import warm_up
from groundwell.errors import GroundwellError
from groundwell.local.runner import Runner
from groundwell.settings import Settings

_MODELS = """
select m.spec from groundwell.models m join groundwell.collections c on c.model_id = m.id
"""


class ModelWarmer(Runner):
    def _run(self, connection: Connection) -> None:
        settings = Settings.from_environment()
        loaded: set[str] = set()
        while not self._closing.wait(2):
            for spec in {spec for (spec,) in connection.execute(_MODELS)} - loaded:
                loaded.add(spec)
                # Ignore errors here, since the first search will report them.
                with suppress(GroundwellError):
                    warm_up(spec, settings)
