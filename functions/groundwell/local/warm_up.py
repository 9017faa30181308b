"""Loads the local models that are in use, so that the first search does not wait for them."""

from contextlib import suppress

from groundwell.admin.database import Connection
from groundwell.engine.models.registry import embedder_for
from groundwell.errors import GroundwellError
from groundwell.local.runner import Runner
from groundwell.settings import Settings

_LOCAL_MODELS = """
select m.spec from groundwell.models m join groundwell.collections c on c.model_id = m.id
where m.spec like 'local:%'
"""


class ModelWarmer(Runner):
    def _run(self, connection: Connection) -> None:
        settings = Settings.from_environment()
        loaded: set[str] = set()
        while not self._closing.wait(2):
            for spec in {spec for (spec,) in connection.execute(_LOCAL_MODELS)} - loaded:
                loaded.add(spec)
                # Ignore errors here, since the first search will report them.
                with suppress(GroundwellError):
                    embedder_for(spec, settings).embed_query("warm", "code")
