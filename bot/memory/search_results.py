"""Search results for programs: the command line and the owner's other agents."""

from bot.memory import display
from bot.memory.importing import messages
from bot.memory.search import finding
from config.core import Core, Tx

Result = dict[str, str | int | float | bool]


async def search(core: Core, text: str, limit: int) -> list[Result]:
    hits = await finding.find(core, finding.Query(text, limit)) if text.strip() else []
    with core.read() as tx:
        return [_result(tx, hit) for hit in hits]


def _result(tx: Tx, hit: finding.Hit) -> Result:
    result: Result = {
        "id": hit.ref if hit.imported_id is None else messages.as_given(hit.imported_id),
        "at": tx.local(hit.at).isoformat(timespec="seconds"),
        "speaker": hit.speaker,
        "text": hit.text,
        "score": round(float(hit.score), 4),
        "outside": hit.outside,
    }
    if entry := display.entry_of(tx, hit):
        result |= {"kind": entry.kind, "state": entry.state, "trust": entry.trust}
    return result
