"""The web chat, which `ivy chat` uses too."""
