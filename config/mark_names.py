"""The marks that more than one package reads or resets."""

LISTENING = "listening:"  # The channel follows.
MEDIA_LINK_KEY = "media_link_key"
