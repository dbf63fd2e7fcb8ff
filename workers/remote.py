"""`ivy worker`, which may run on another machine.

It takes tasks alone, since they carry their agent and files with them. Briefings, upkeep and the
other jobs read Ivy's home folder, and stay with her own worker.
"""

import os
import signal
import sys

from sqlalchemy.exc import DBAPIError

from bot.admin.monitoring import sentry
from bot.features.team import shared_settings
from bot.features.team.shared_settings import SharedSettings
from bot.scheduler.job_type import Lane
from bot.startup import load_features
from bot.system import logs
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _
from workers.worker import serve


class OtherVersion(UserError):
    pass


class RemoteCore(Core):
    """Its settings are its own, except for those that Ivy shares."""

    def reload_settings(self) -> None:
        """Take over the shared settings, or stop the worker. Runs before each job is claimed."""
        try:
            self.follow_ivy()
        except OtherVersion as problem:
            print(problem, file=sys.stderr, flush=True)
            os.kill(os.getppid(), signal.SIGTERM)
            os._exit(0)  # The job stays queued in SQL, for another worker.

    def follow_ivy(self) -> SharedSettings:
        with self.read() as tx:
            shared = shared_settings.published(tx)
        if not shared or shared.tables != shared_settings.of(self.settings).tables:
            raise OtherVersion(
                _("This worker needs the same version as Ivy. Install it, and start Ivy first.")
            )
        os.environ.update(shared.variables)
        self._load_settings()
        return shared


def _join(core: RemoteCore) -> None:
    try:
        shared = core.follow_ivy()
    except DBAPIError as error:
        text = _(
            "I cannot read Ivy's database ({cause}). "
            "Start Ivy first, and give this worker her IVY_DATABASE_URL."
        )
        raise UserError(text.format(cause=str(error.orig).partition("\n")[0])) from error
    if not (core.settings.redis_url or core.home.run.is_dir()):
        raise UserError(_("Give this worker and Ivy the same IVY_REDIS_URL."))
    if not core.settings.tiers():
        raise UserError(_("This worker has no model. Give it Ivy's IVY_MODEL or provider's key."))
    own = shared_settings.of(core.settings).connected
    if lacking := [name for name in shared.connected if name not in own]:
        text = _("Ivy has {names} and this worker does not, so its tasks lack those tools.")
        print(text.format(names=", ".join(lacking)), flush=True)
    print(_("This worker takes Ivy's tasks."), flush=True)


def main() -> None:
    logs.configure()
    try:
        core = RemoteCore(Home.locate(), SystemClock(), load_features())
        logs.configure(core.settings)
        sentry.start(core.settings)
        _join(core)
        serve(core, [Lane.TASKS])
    except UserError as problem:
        sys.exit(str(problem))


if __name__ == "__main__":
    main()
