"""`python -m bot.backup.migrate`: how `ivy upgrade` has the next version migrate a database.

Older versions call it by this name.
"""

from bot.backup import contents
from config import database
from config.home import Home

if __name__ == "__main__":
    home = Home.locate()
    with (
        database.connected(home, contents.settings_of(home)) as engine,
        database.writing(engine) as connection,
    ):
        database.migrate(connection)
