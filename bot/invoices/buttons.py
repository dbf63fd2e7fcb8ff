from config.core import Tx


def tap(tx: Tx, invoice_id: int, choice: str) -> str | None:
    raise NotImplementedError
