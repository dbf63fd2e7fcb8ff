"""Reading a mailbox over IMAP. The writing side is in `writer`."""
