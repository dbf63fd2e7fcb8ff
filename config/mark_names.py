"""The marks that more than one package reads or resets."""

FAILING = "inbox_failing:"  # The service follows. It is "told" once the owner knows.
LISTENING = "listening:"  # The channel follows.
MEDIA_LINK_KEY = "media_link_key"
