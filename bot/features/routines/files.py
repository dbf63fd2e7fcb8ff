"""Routines are files: `routines/NAME.md`, settings above and the brief below."""

import os
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from bot.features.team.agents import Dollars, Lower
from bot.readers import front_matter
from config.errors import UserError
from config.home import Home
from config.i18n import _, number
from config.providers import Tier

FOLDER = "routines"
IVY = "ivy"
LONGEST = 12_000


def _listed(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [each.strip() for each in value.split(",") if each.strip()]


_Names = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(max_length=10)]


class Expected(BaseModel):
    """What rules can check of a run. It is stored with each: only add optional fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    message: Annotated[Literal["always", "optional"], Lower] = "optional"
    files: _Names = ()
    calls: _Names = ()


class Routine(Expected):
    schedule: Annotated[str, AfterValidator(str.strip)]
    """Words, an RRULE or cron, which `register` reads."""
    agent: Annotated[str, Lower] = IVY
    budget: Dollars = Field(0.5, gt=0)
    """For one run."""
    results: Annotated[
        str, BeforeValidator(lambda v: "; ".join(map(str, v)) if isinstance(v, list) else v)
    ] = ""
    review: bool | None = None
    tier: Annotated[Tier, Lower] | None = None
    brief: str

    @property
    def is_reviewed(self) -> bool:
        return self.agent != IVY if self.review is None else self.review

    @property
    def expected(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Expected.model_fields))


def path(file: str) -> str:
    return f"{FOLDER}/{file}"


def name_of(file: str) -> str:
    return file.rpartition(".")[0]


def stamps(home: Home) -> dict[str, tuple[int, int, int]]:
    """Return each routine's file with what changes when it is edited. None is opened."""
    found = {}
    with suppress(OSError), os.scandir(home.path / FOLDER) as entries:
        for entry in entries:
            file = entry.name
            if file.lower().endswith(".md") and file.isprintable() and file[0] != ".":
                with suppress(OSError):
                    if entry.is_file():
                        status = entry.stat()
                        found[file] = status.st_ino, status.st_ctime_ns, status.st_size
    return dict(sorted(found.items()))


def find(home: Home, name: str) -> str | None:
    wanted = name.strip().lower().removesuffix(".md")
    return next((file for file in stamps(home) if name_of(file).lower() == wanted), None)


def read(home: Home, file: str) -> str | None:
    try:
        if (home.path / path(file)).stat().st_size > 4 * LONGEST:
            raise _too_long(file)
        return home.read(path(file))
    except FileNotFoundError:
        return None
    except OSError as error:
        advice = _("I cannot read {path} ({cause}). Check its rights.")
        raise UserError(advice.format(path=path(file), cause=error.strerror)) from None


def load(home: Home, file: str) -> Routine:
    return parse(file, read(home, file) or "")


def split(file: str, text: str) -> tuple[dict[str, Any], str]:
    if len(text) > LONGEST:
        raise _too_long(file)
    fields, brief = front_matter.split(text, path(file))
    fields.pop("outside", None)  # An earlier release wrote it, but only after the owner's tap.
    return fields, brief


def parse(file: str, text: str) -> Routine:
    fields, brief = split(file, text)
    if not brief:
        advice = _("{path} has no brief. Write what is to be done below the settings, as text.")
        raise UserError(advice.format(path=path(file)))
    return front_matter.validated(Routine, fields, path(file), brief=brief)


def _too_long(file: str) -> UserError:
    advice = _("{path} holds more than {limit} characters. Shorten it.")
    return UserError(advice.format(path=path(file), limit=number(LONGEST)))
