"""A seeded run of the real `ivy` process through crashes and outages, judged from outside."""
