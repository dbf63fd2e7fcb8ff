"""Filled databases that are kept in a folder, so that the next run need not fill them again."""

import shutil
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.history import fill
from bot.startup import open_core
from config import database, env_file
from config.clock import SystemClock
from config.home import Home


def install(home: Home, days: int, folder: Path) -> None:
    """Give a new home `days` of use. A kept database serves on the day on which it was filled."""
    kept = folder / f"{days}-days-until-{datetime.now(UTC).date()}-{database.revisions()[-1]}.db"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            filled = Home(Path(temporary, "home"))
            with closing(open_core(filled, SystemClock())) as core:
                fill(core, days)
            (filled.data / "ivy.db").rename(kept)
    home.prepare()
    shutil.copy(kept, home.data / "ivy.db")
    env_file.update(home, {"IVY_RETENTION_DAYS": str(days + 365)})
