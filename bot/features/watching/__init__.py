"""Following feeds, pages and topics."""
