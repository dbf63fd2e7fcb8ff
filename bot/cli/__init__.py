"""The `ivy` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import os
import sys
from importlib import import_module

from config.errors import Problem

SETUP_STEPS = (
    "language",
    "timezone",
    "model",
    "telegram",
    "whatsapp",
    "mail",
    "calendar",
    "web",
    "memory",
    "team",
)


def main() -> None:
    options = _parser().parse_args()
    os.umask(0o077)
    try:
        import_module(f"bot.cli.{options.command or 'serve'}").main(options)
    except Problem as problem:
        sys.exit(str(problem))
    except KeyboardInterrupt:
        sys.exit(130)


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
    setup.add_argument("step", nargs="?", choices=SETUP_STEPS, help="only this step")
    commands.add_parser("chat", help="chat in this terminal")
    brief = commands.add_parser("brief", help="send today's briefing now, unless it has been sent")
    brief.add_argument("slot", choices=("morning", "evening"))
    _add_memory(commands.add_parser("memory", help="import, search or export what Ivy knows"))
    _add_agents(commands.add_parser("agents", help="list the team, add to it, or update templates"))
    _add_skills(commands.add_parser("skills", help="add, list, remove or roll back skills"))
    commands.add_parser("mcp", help="serve Ivy's memory to your other agents, over stdio")
    commands.add_parser("worker", help="run one more worker for background jobs")
    return parser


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
