"""To-dos and priorities: a small feature, and the one to read first.

`feature.py` declares all that the core sees of it. `todos.py` reads and changes its table, and
the other modules build on that: `tools.py` for the model, `prompt.py` for each turn's prompt,
`briefing.py` for the briefings, and `records.py` for forgetting and backups.
"""
