"""Public links to stored files: signed, so they cannot be guessed, and they expire."""

import hmac
import re
import secrets
from datetime import timedelta
from pathlib import PurePosixPath
from urllib.parse import quote

from aiohttp import web

from config.core import Core, Tx
from config.mark_names import MEDIA_LINK_KEY
from config.tables import FileRow, files

_SHOWN_INLINE = ("image/jpeg", "image/png")


def issue(tx: Tx, file_id: int, name: str, lifetime: timedelta) -> str:
    if not tx.mark(MEDIA_LINK_KEY):
        tx.set_mark(MEDIA_LINK_KEY, secrets.token_hex(32))
    claim = f"{file_id}-{int((tx.now + lifetime).timestamp())}"
    # Platforms want a short name without special characters.
    path = PurePosixPath(re.sub(r"[^A-Za-z0-9.-]+", "-", name))
    short = f"{path.stem.strip('.-')[:15] or 'file'}{path.suffix[:5]}"
    return tx.settings.public(f"/media/{claim}-{_signature(tx, claim)}/{short}")


def route(core: Core) -> web.RouteDef:
    async def serve(request: web.Request) -> web.Response:
        file_id, expiry, signature = (request.match_info[key] for key in ("id", "expiry", "mac"))
        with core.read() as tx:
            genuine = tx.mark(MEDIA_LINK_KEY) and hmac.compare_digest(
                signature, _signature(tx, f"{file_id}-{expiry}")
            )
            valid = genuine and tx.now.timestamp() < int(expiry)
            file = tx.find(files, id=int(file_id)) if valid else None
        if not file:
            raise web.HTTPNotFound
        return response(file, request.match_info["name"])

    return web.get("/media/{id:[0-9]{1,9}}-{expiry:[0-9]{1,11}}-{mac:[0-9a-f]{32}}/{name}", serve)


def response(file: FileRow, name: str) -> web.Response:
    """Return a file as a download. Only pictures are shown, since a page could run scripts."""
    how = "inline" if file.media_type in _SHOWN_INLINE else "attachment"
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    disposition = f"{how}; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    headers = {"Content-Disposition": disposition}
    return web.Response(body=file.content, content_type=file.media_type, headers=headers)


def _signature(tx: Tx, claim: str) -> str:
    key = tx.mark(MEDIA_LINK_KEY) or ""
    return hmac.new(key.encode(), claim.encode(), "sha256").hexdigest()[:32]
