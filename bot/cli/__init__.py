"""The `ivy` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import os
import sys
from importlib import import_module

from bot.system import ownership, versions
from config.errors import UserError
from config.home import Home

_MODULES = dict.fromkeys(("backup", "restore", "upgrade", "rollback"), "maintenance")
"""Any other command is in the module of its own name."""


def main() -> None:
    os.umask(0o077)
    try:
        ownership.watch(Home.locate().path)
        # These two belong to the installed code: a service outlasts versions, and the way back
        # must not depend on the version that it leaves.
        if sys.argv[1:2] not in (["service"], ["rollback"]):
            versions.switch(Home.locate(), sys.argv[1:])
        options = _parser().parse_args()
        command = options.command or "serve"
        import_module(f"bot.cli.{_MODULES.get(command, command)}").main(options)
    except UserError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        ownership.finish()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ivy",
        description="A self-hosted assistant for one person. With no command, runs everything.",
        epilog="Settings and data live in IVY_HOME (default: ~/.ivy).",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    setup = commands.add_parser(
        "setup", help="connect a model, channels, mail, calendar and search"
    )
    setup.add_argument("step", nargs="?", help="only this step, such as model or mail")
    commands.add_parser("chat", help="chat in this terminal")
    brief = commands.add_parser("brief", help="send today's briefing now, unless it has been sent")
    brief.add_argument("slot", choices=("morning", "evening"))
    _add_memory(commands.add_parser("memory", help="import, search or export what Ivy knows"))
    _add_agents(commands.add_parser("agents", help="list the team, add to it, or update templates"))
    _add_skills(commands.add_parser("skills", help="add, list, remove or roll back skills"))
    commands.add_parser("mcp", help="serve Ivy's memory to your other agents, over stdio")
    commands.add_parser("worker", help="run one more worker for tasks, here or on another machine")
    doctor = commands.add_parser("doctor", help="check everything, and say how to fix it")
    doctor.add_argument("--json", action="store_true", help="print the results as JSON")
    doctor.add_argument("--offline", action="store_true", help="contact no service and no model")
    backup = commands.add_parser("backup", help="save the database and the home folder")
    backup.add_argument("file", metavar="FILE", nargs="?", help="default: in the backup folder")
    backup.add_argument("--secrets", action="store_true", help="include keys and passwords")
    restore = commands.add_parser("restore", help="go back to a backup; Ivy then starts paused")
    restore.add_argument("file", metavar="FILE")
    upgrade = commands.add_parser("upgrade", help="back up, then switch to a newer Ivy")
    upgrade.add_argument(
        "source", metavar="SOURCE", nargs="?", help="a folder, a wheel or a git address"
    )
    rollback = commands.add_parser(
        "rollback", help="go back to the code and data before the last upgrade"
    )
    for each in (restore, rollback):
        each.add_argument("-y", "--yes", action="store_true", help="do not ask first")
        each.add_argument("--dry-run", action="store_true", help="only say what it would undo")
    _add_service(commands.add_parser("service", help="have systemd or launchd keep Ivy running"))
    return parser


def _add_service(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    installing = actions.add_parser("install", help="start Ivy now and at every boot")
    installing.add_argument("--print", action="store_true", help="only show the service's file")
    actions.add_parser("uninstall", help="stop Ivy and remove the service")


def _add_memory(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    importing = actions.add_parser("import", help="read Markdown notes or JSON Lines of messages")
    importing.add_argument("file", metavar="FILE")
    search = actions.add_parser("search", help="search entries and conversation")
    search.add_argument("query", metavar="QUERY", nargs="+", help="- reads one from each line")
    search.add_argument("--json", action="store_true", help="print one JSON list per query")
    search.add_argument("--limit", type=int, default=10, metavar="N")
    actions.add_parser("export", help="write MEMORY.md, ERRORS.md, DECISIONS.md and daily logs")


def _add_agents(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show each agent with its rights (the default)")
    actions.add_parser("add", help="copy a template into agents/").add_argument("name")
    actions.add_parser("diff", help="show where a copy differs").add_argument("name")
    updating = actions.add_parser("update", help="take updates one at a time, keeping your edits")
    updating.add_argument("name", nargs="?")
    actions.add_parser("undo", help="take back a copy's last update").add_argument("name")


def _add_skills(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show the skills and their scores (the default)")
    adding = actions.add_parser("add", help="scan a skill and install it")
    adding.add_argument("source", metavar="FOLDER_OR_GIT_URL")
    actions.add_parser("remove", help="remove a skill").add_argument("name")
    actions.add_parser("rollback", help="go back to a skill's previous state").add_argument("name")
