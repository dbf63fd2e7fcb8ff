"""What a script uses, as far as its source shows. A mistake here only makes a note less exact."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

_KEY = re.compile(
    r"(?:\$\{?|environ(?:\.get\(|\[)[\"']|getenv\([\"']|process\.env\.)"
    r"([A-Z][A-Z0-9_]{0,40}_(?:KEY|TOKEN|SECRET|PASSWORD))\b"
)
ONLINE_PROGRAMS = frozenset({"curl", "wget", "gh", "ssh", "scp", "npx", "yt-dlp"})
_CONVERTERS = ("soffice", "pandoc", "ffmpeg", "tesseract", "pdftoppm", "pdftotext")
_ONLINE_MODULES = frozenset({"requests", "httpx", "aiohttp", "smtplib", "imaplib", "openai"})
_ONLINE_CALL = re.compile(r"\burlopen\(|\bawait fetch\(|\bHTTPS?Connection\(")
_NO_COMMANDS = re.compile(
    r"""(?<!<)<<-? ?["']?(\w{1,40})(?s:.*?)(?:\n\t*\1\b|\Z)"""  # A here-document.
    r"""|'[^']{0,5000}'|"(?:[^"\\]|\\.){0,5000}"|\\\n|(?<!\S)#.*"""  # Quotations, comments.
    r"|(?:(?<==)\(|\(\()[^)]{0,5000}\)|\[\[.{0,500}?\]\]|<[\w|-]{1,80}>"  # Arrays, tests, blanks.
    r"|(?m:^[\w \t|*.-]{1,200}\))"  # A pattern of `case`.
)
_COMMAND = re.compile(
    r"(?m)(?:^\$?|(?<=\s)\||&&|;|\$\()[ \t]{0,40}"
    r"(?:(?:if|then|do|else|exec|sudo|\w{1,40}=\S{0,200}) ){0,4}"
    r"([a-z][\w-]{1,30})(?=[ \t]+[^\s=(]|[ \t]*$)"
)
_SHELL_WORDS = re.compile(
    "if|then|else|elif|fi|for|while|until|do|done|case|esac|function|return|exit|break|continue"
    "|cd|pushd|popd|export|local|declare|readonly|set|unset|shift|source|eval|exec|trap|wait|read"
    "|command|type|alias|shopt|umask|mapfile|getopts|let|time|sudo"
    # What only sets things up elsewhere.
    "|brew|apt|apt-get|dnf|yum|pip3?|pipx|uv|npm|pnpm|yarn|cargo|go|python|open"
)


@dataclass
class Usage:
    programs: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    network: bool = False


def of_script(source: str, interpreter: str) -> Usage:
    """Return what a script uses. `interpreter` is a path if a shebang decides."""
    if "/" in interpreter:
        words = [word.rpartition("/")[2] for word in source[2:200].partition("\n")[0].split()]
        interpreter = next((word for word in words if word != "env" and word[:1].isalpha()), "sh")
    used = Usage(keys={*_KEY.findall(source)})
    if interpreter in ("bash", "sh", "zsh"):
        used = of_shell(source)
    elif interpreter.startswith("python"):
        _read_python(source, used)
    used.programs.add(interpreter)
    used.network |= bool(_ONLINE_CALL.search(source))
    return used


def of_shell(source: str) -> Usage:
    defined = re.findall(r"(?m)^\s{0,9}(?:function )?([\w-]{1,40}) ?(?:\(\)|\{)", source)
    words = {*_COMMAND.findall(_NO_COMMANDS.sub(" _ ", source))}.difference(defined)
    programs = {word for word in words if not _SHELL_WORDS.fullmatch(word)}
    return Usage(programs, keys={*_KEY.findall(source)})


def _read_python(source: str, used: Usage) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in _needed(tree):
        match node:
            case ast.Import(names=names):
                used.modules |= {each.name.partition(".")[0] for each in names}
            case ast.ImportFrom(module=str(module), level=0):
                used.modules.add(module.partition(".")[0])
            case (
                ast.Call(
                    func=ast.Attribute(value=ast.Name(id="subprocess"))
                    | ast.Name(id="run" | "Popen" | "check_call" | "check_output"),
                    args=[ast.List(elts=[ast.Constant(value=str(program)), *_]), *_],
                )
                | ast.Assign(
                    targets=[ast.Name(id="cmd" | "command")],
                    value=ast.List(elts=[ast.Constant(value=str(program)), *_]),
                )
            ) if re.fullmatch(r"[\w-]{1,40}", program) and not _SHELL_WORDS.fullmatch(program):
                used.programs.add(program)
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="subprocess")) | ast.Attribute(attr="system"),
                args=[ast.Constant(value=str(line)) | ast.JoinedStr([ast.Constant(str(line)), *_])],
            ):
                used.programs |= of_shell(line).programs
            case ast.Constant(value=str(name)) if name in _CONVERTERS and "subprocess" in source:
                used.programs.add(name)  # Scripts often look these up before they start them.
    used.network = bool(used.modules & _ONLINE_MODULES)


def _needed(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield all nodes but those of a `try` that carries on without a failed import."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if not (isinstance(node, ast.Try) and any(map(_does_without, node.handlers))):
            waiting += ast.iter_child_nodes(node)


def _does_without(handler: ast.ExceptHandler) -> bool:
    words = {
        getattr(node, "id", None) or getattr(node, "attr", type(node).__name__)
        for node in ast.walk(handler)
    }
    return bool(words & {"ImportError", "ModuleNotFoundError"}) and not words & {"Raise", "exit"}
