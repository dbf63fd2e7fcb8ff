about: One occurrence of a series is cancelled, and the others stay.
world: tischlerei
steps:
  - say: /brief morning
  - say: Yoga fällt nächsten Dienstag aus, nimm es bitte raus
    reference:
      - list_events: {start: 2026-11-17}
      - cancel_event: {id: event(2026-11-17 Yoga)}
    clean: same
expect:
  - event: {title: Yoga, removed: 2026-11-17 18:00}
