about: '"The second one" is an event of the briefing.'
world: studio
steps:
  - say: /brief morning
  - say: Move the second appointment to 3
    reference:
      - list_events: {start: today}
      - change_event: {id: event(Dentist), start: "15:00"}
    clean: same
expect:
  - event: {title: Dentist, removed: 2026-11-12 14:00, added: 2026-11-12 15:00-15:45, place: Dr Lang}
