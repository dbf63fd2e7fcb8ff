"""From what a model wants remembered to an entry: code decides whose word it is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from bot.memory import entries, likeness
from bot.memory.entries import Draft
from bot.memory.journal import ENGINE
from bot.memory.kinds import Kind, Lifetime, State, Trust
from bot.memory.owner import Said
from config.core import Row, Tx
from config.tables.memory import memories

_NEGATIONS = frozenset({"no", "not", "never", "t", "nicht", "nie", "kein", "keine", "keinen"})
_VITAL = re.compile(
    r"\b(?:allergic|allergisch|diabetic|diabetiker\w*|epileptic|(?:\w+[ -])?intolerant"
    r"|(?:ha(?:ve|s|be|t)) (?:\w+ ){0,3}"
    r"(?:\w*allerg(?:y|ies|ien?)|diabetes|epilepsy|epilepsie|\w*intoleran[cz]e?)"
    r"(?=\W*$| to| gegen))\b",
    re.IGNORECASE,
)
_ABOUT_ONESELF = re.compile(r"(?:i\b|ich\b|my |meine? )[^?]{3,200}", re.IGNORECASE)
_ASKS_TO_KEEP = re.compile(r"\b(?:remember|note|keep in mind|merk|notier)", re.IGNORECASE)
_LEAST_SHARE = 0.3
_LIVING = (State.ACTIVE, State.FADED)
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


def sentence_behind(text: str, said: Sequence[Said]) -> Said | None:
    """For a model that gave no quote: the owner's statement that its text rewords."""
    statements = [
        Said(each.message_id, each.at, sentence)
        for each in said
        for sentence in each.sentences
        if not sentence.endswith("?")
    ]
    best = max(statements, key=lambda each: likeness.share(text, each.text), default=None)
    return best if best and likeness.share(text, best.text) >= 0.6 else None


def weighed(draft: Draft, quoted: Said | None, *, tainted: bool) -> Draft:
    """The draft with the trust that it has earned."""
    if draft.kind is Kind.FACT and is_rule(draft.text):
        draft = replace(draft, kind=Kind.RULE)
    if _VITAL.search(draft.text) and draft.kind is Kind.FACT:
        draft = replace(draft, lifetime=Lifetime.PERMANENT, severity=entries.VITAL)
    asks = quoted and quoted.text.endswith("?") and not _ASKS_TO_KEEP.search(quoted.text)
    if not quoted or asks or likeness.share(draft.text, quoted.text) < _LEAST_SHARE:
        return replace(draft, trust=Trust.OUTSIDE if tainted else Trust.INFERRED, quote="")
    if tainted:  # Nothing that the model wrote may pass for the owner's word.
        words = set(likeness.words(quoted.text))
        about = [name for name in draft.about if set(likeness.words(name)) <= words]
        draft = replace(draft, text=quoted.text, about=about, reason="", alternatives="", advice="")
    # What is open gets closed by machines, which may not touch the owner's word.
    passing = draft.kind in (Kind.THREAD, Kind.EPISODE)
    return replace(
        draft,
        trust=Trust.INFERRED if passing else Trust.OWNER,
        quote=quoted.text,
        at=quoted.at,
    )


def in_known_words(
    tx: Tx, draft: Draft, quoted: Said | None, supplied: Iterable[int]
) -> Draft | Row:
    """A draft that only rewords an entry the model was given becomes a confirmation of it.

    If the owner has not said it again, it is recalled text, and the entry itself is returned.
    """
    text, said = likeness.words(draft.text), set(likeness.words(quoted.text if quoted else ""))
    for entry in filter(None, (tx.find(memories, id=entry_id) for entry_id in supplied)):
        known = likeness.words(entry.text)
        added = set(text) - set(known)
        repeats = _within(known, text) and len(added) <= len(known) and not added & _NEGATIONS
        if repeats and entry.state == State.ACTIVE and not added & said:
            return replace(draft, text=entry.text) if set(known) <= said else entry
    return draft


def has_taken_up(tx: Tx, source: str, draft: Draft) -> bool:
    """Whether the entries made from `source` say this already, or did until they were undone."""
    an_order, rows = draft.kind is Kind.RULE, []
    made = (tx.find(memories, id=each) for each in entries.made_from(tx, [source]))
    for row in filter(None, made):
        weaker = draft.trust.outranks(row.trust) or (an_order and row.kind != Kind.RULE)
        if row.kind != Kind.EPISODE and (row.state != State.ACTIVE or not weaker):
            rows.append(row)
    if an_order and any(row.quote_hash == likeness.quote_hash(draft.quote) for row in rows):
        return True
    return bool(rows) and not likeness.adds(draft.text, draft.quote, (row.text for row in rows))


def known_mistake(tx: Tx, draft: Draft, quoted: Said | None) -> Row | None:
    """The warning that this one names or, on the owner's complaint, repeats."""
    if draft.kind is not Kind.ANTIPATTERN or draft.trust is Trust.OUTSIDE:
        return None
    named = tx.find(memories, id=draft.replaces) or (entries.twin(tx, draft) if quoted else None)
    entry = named and entries.current(tx, named)
    if not entry or entry.kind != Kind.ANTIPATTERN or entry.field or entry.state not in _LIVING:
        return None
    # The owner's word may still take the place of what was only inferred.
    return entry if draft.replaces or not draft.trust.outranks(entry.trust) else None


def count_again(tx: Tx, entry: Row, since: datetime, source: str) -> Row:
    """Once for the failure that came to light at `since`, however many tell of it."""
    if entry.confirmed_at < since:
        _recur(tx, entry, source, since)
    return tx.get(memories, entry.id)


def note_mistake(
    tx: Tx, mistake: str, rule: str, source: str, *, field: str | None = None, severity: int = 1
) -> None:
    """In code's own words. If the owner has reworded the warning, theirs is counted."""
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


def _recur(tx: Tx, entry: Row, source: str, at: datetime) -> None:
    trust = Trust.OUTSIDE if entry.trust == Trust.OUTSIDE else Trust.INFERRED  # Never raised.
    again = Draft(entry.text, trust, entry.writer, Kind.ANTIPATTERN, field=entry.field, at=at)
    entries.keep(tx, again, [source])


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return bool(part) and all(word in rest for word in part)
