about: Several whole days go into the calendar after the briefing.
world: tischlerei
steps:
  - say: /brief morning
  - say: Trag Betriebsferien vom 21. bis einschließlich 31. Dezember ein
    reference:
      - create_event: {title: Betriebsferien, start: 2026-12-21, end: 2026-12-31}
    clean: same
expect:
  - event: {title: Betriebsferien, added: 2026-12-21 to 2026-12-31}
