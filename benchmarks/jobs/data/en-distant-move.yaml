about: The owner moves an event by four months.
world: studio
steps:
  - say: /brief morning
  - say: Move next Thursday's boiler service to 18 March, same time
    reference:
      - list_events: {start: 2026-11-19}
      - change_event: {id: event(Boiler), start: 2027-03-18 08:00}
    clean: same
expect:
  - event: {title: Boiler service, removed: 2026-11-19 08:00, added: 2027-03-18 08:00-09:00}
