"""From what a model wants remembered to an entry: its kind, and whether it is known already."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from bot.memory import entries, text_keys
from bot.memory.entries import Draft
from bot.memory.journal import ENGINE
from bot.memory.kinds import EntryState, Kind, Lifetime, Trust
from bot.memory.owner import Said
from config.core import Tx
from config.errors import UserError
from config.tables.memory import MemoryRow, memories

_NEGATIONS = frozenset({"no", "not", "never", "t", "nicht", "nie", "kein", "keine", "keinen"})
_VITAL = re.compile(
    r"\b(?:allergic|allergisch|diabetic|diabetiker\w*|epileptic|(?:\w+[ -])?intolerant"
    r"|(?:ha(?:ve|s|be|t)) (?:\w+ ){0,3}"
    r"(?:\w*allerg(?:y|ies|ien?)|diabetes|epilepsy|epilepsie|\w*intoleran[cz]e?)"
    r"(?=\W*$| to| gegen))\b",
    re.IGNORECASE,
)
_ABOUT_ONESELF = re.compile(r"(?:i\b|ich\b|my |meine? )[^?]{3,200}", re.IGNORECASE)
_LONGEST_QUOTE = 4  # In sentences.
_LIVING = (EntryState.ACTIVE, EntryState.FADED)
_VERBS = (
    "accept|add|address|answer|ask|book|buy|call|cc|check|delete|draft|forward|give|include|invite"
    "|keep|mention|move|offer|order|plan|propose|put|remind|reply|schedule|send|set|share|show"
    "|sign|suggest|tell|use|write"
)
_GERMAN_VERBS = (
    "antworte|buche?|duze|erinnere?|frage?|gib|lege?|nenne|nutze|plane?|schicke?|schlage?"
    "|schreibe?|sende|sieze|trage?|unterschreibe?|verschiebe?|verwende|zeige?"
)
_RULE = re.compile(
    rf"""(?:(?:please|bitte|and|und|remember|merk\ dir|rule|regel)[,:]?\ )*
    (?: (?:never|always|(?:don['’]t|do\ not)\ ever)\ (?:{_VERBS})\b
      | (?:from\ now\ on|in\ future|ab\ jetzt|ab\ sofort|in\ zukunft|künftig)[,:]?[ ]
        (?:please\ |bitte\ )?
        (?:{_VERBS}|{_GERMAN_VERBS}|no|never|always|only|keine?|nie|immer|nur)\b
      | (?:{_GERMAN_VERBS})\ (?:\w+\ ){{0,3}}(?:nie|niemals|immer)\b
      | (?:nie|niemals)\ (?:vor|nach|an|am|ohne)\b )
    [^?]{{3,300}}""",
    re.IGNORECASE | re.VERBOSE,
)


def is_rule(sentence: str) -> bool:
    """Plain enough to be kept as a standing rule even if no model thinks of it."""
    return _RULE.fullmatch(sentence) is not None


def is_vital(sentence: str) -> bool:
    return bool(_ABOUT_ONESELF.fullmatch(sentence) and _VITAL.search(sentence))


def as_owners_word(draft: Draft, quoted: Said | None) -> Draft:
    """Return the draft with the owner's trust. No outside text may have gone into it."""
    orders = is_rule(draft.text) or bool(quoted and is_rule(quoted.text))
    if orders and draft.kind in (Kind.FACT, Kind.STYLE):
        draft = replace(draft, kind=Kind.RULE)
    if _VITAL.search(draft.text) and draft.kind is Kind.FACT:
        draft = replace(draft, lifetime=Lifetime.PERMANENT, severity=entries.VITAL)
    if quoted:
        draft = replace(draft, quote=quoted.text, at=quoted.at)
    # What is open gets closed by machines, which may not touch the owner's word.
    passing = draft.kind in (Kind.THREAD, Kind.EPISODE)
    return replace(draft, trust=Trust.INFERRED if passing else Trust.OWNER)


def as_correction(tx: Tx, draft: Draft) -> Draft:
    """Give a draft the standing of the entry that it replaces, so that a rule stays a rule."""
    if not (old := entries.find(tx, draft.replaces)):
        return draft
    if draft.kind is Kind.FACT and old.kind in (Kind.RULE, Kind.DECISION, Kind.STYLE):
        draft = replace(draft, kind=Kind(old.kind))
    permanent = old.lifetime == Lifetime.PERMANENT
    return replace(draft, lifetime=Lifetime.PERMANENT) if permanent else draft


def check_replaceable(tx: Tx, draft: Draft) -> None:
    """Raise a UserError that tells the model why `draft.replaces` cannot be honoured."""
    if not draft.replaces:
        return
    if not (old := entries.find(tx, draft.replaces)):
        raise UserError(f"There is no entry #{draft.replaces} to replace. recall gives the ids.")
    if (newest := entries.current(tx, old)).id != old.id and newest.state == EntryState.ACTIVE:
        raise UserError(f"#{old.id} has been replaced by #{newest.id}. Replace that one.")
    if old.state != EntryState.ACTIVE:
        raise UserError(f"#{old.id} is {old.state} already. Leave out replaces.")
    if old.field:
        raise UserError(f"#{old.id} is another agent's lesson. The owner can use /memory correct.")
    if (same := entries.twin(tx, draft)) and same.id == old.id:
        if draft.lifetime in (None, old.lifetime) and draft.kind == old.kind:
            raise UserError(f"#{old.id} says that already. Put the correction in text.")
    elif draft.kind is Kind.ANTIPATTERN and old.kind == Kind.RULE:
        raise UserError(f"An antipattern cannot replace a rule. Give the new rule for #{old.id}.")
    elif Trust(old.trust).outranks(draft.trust):
        raise UserError(f"#{old.id} is the owner's word, which a {draft.kind} cannot replace.")


def in_known_words(tx: Tx, draft: Draft, said: str, supplied: Iterable[int]) -> Draft | MemoryRow:
    """Turn a draft that only rewords an entry the model was given into a confirmation of it.

    If the owner only asked about that entry, or said nothing, the entry itself is returned.
    """
    text, owners = text_keys.words(draft.text), set(text_keys.words(said))
    given = () if draft.replaces else (tx.find(memories, id=entry_id) for entry_id in supplied)
    for entry in filter(None, given):
        known = text_keys.words(entry.text)
        added = set(text) - set(known)
        repeats = _within(known, text) and len(added) <= len(known) and not added & _NEGATIONS
        holds = entry.state == EntryState.ACTIVE and entry.trust != Trust.OUTSIDE
        if repeats and holds and not added & owners:
            if set(known) <= owners:
                return replace(draft, text=entry.text)
            if not said or said.endswith("?"):
                return entry
    return draft


def kept_from(tx: Tx, message: Said, quoted: Said) -> list[MemoryRow]:
    """Return the entries, in any state, that rest on a sentence of `quoted`.

    This goes by where the owner said it, so the entries' wording and language do not matter.
    An entry whose quote is not found in `message` rests on all of it.
    """
    made = (tx.find(memories, id=n) for n in entries.made_from(tx, [message.ref]))
    if not (rows := [row for row in made if row]):
        return []
    sentences = message.sentences
    spans = {
        text_keys.quote_hash(" ".join(span)): span
        for start in range(len(sentences))
        for span in (sentences[start : start + n + 1] for n in range(_LONGEST_QUOTE))
    }
    wanted = set(quoted.sentences)
    return [row for row in rows if wanted.intersection(spans.get(row.quote_hash or "", sentences))]


def known_mistake(tx: Tx, draft: Draft) -> MemoryRow | None:
    """Return the warning that this one names or, on the owner's complaint, repeats."""
    if draft.kind is not Kind.ANTIPATTERN or draft.trust is Trust.OUTSIDE:
        return None
    named = entries.find(tx, draft.replaces)
    if not draft.replaces and draft.trust is Trust.OWNER:
        named = entries.twin(tx, draft)
    entry = named and entries.current(tx, named)
    if not entry or entry.kind != Kind.ANTIPATTERN or entry.field or entry.state not in _LIVING:
        return None
    # The owner's word may still take the place of what was only inferred.
    return entry if draft.replaces or not draft.trust.outranks(entry.trust) else None


def count_again(tx: Tx, entry: MemoryRow, since: datetime, source: str) -> MemoryRow:
    """Once for the failure that came to light at `since`, however many tell of it."""
    if entry.confirmed_at < since:
        _recur(tx, entry, source, since)
    return tx.get(memories, entry.id)


def note_mistake(
    tx: Tx, mistake: str, rule: str, source: str, *, field: str | None = None, severity: int = 1
) -> None:
    """Store a warning in code's own words, or count the owner's rewording of it."""
    draft = Draft(
        mistake,
        Trust.INFERRED,
        ENGINE,
        Kind.ANTIPATTERN,
        field=field,
        advice=rule,
        severity=severity,
    )
    if (known := entries.twin(tx, draft)) and known.replaced_by:
        _recur(tx, entries.current(tx, known), source, tx.now)
    else:
        entries.keep(tx, draft, [source])


def _recur(tx: Tx, entry: MemoryRow, source: str, at: datetime) -> None:
    trust = Trust.OUTSIDE if entry.trust == Trust.OUTSIDE else Trust.INFERRED  # Never raised.
    again = Draft(entry.text, trust, entry.writer, Kind.ANTIPATTERN, field=entry.field, at=at)
    entries.keep(tx, again, [source])


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return bool(part) and all(word in rest for word in part)
