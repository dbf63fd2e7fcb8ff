"""Voice notes, photos and files, turned into something a model can take in."""
