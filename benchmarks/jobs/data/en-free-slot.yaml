about: The first free hour is found and blocked.
world: studio
steps:
  - say: /brief morning
  - say: Block my first free hour tomorrow after 9 for the fee proposal
    reference:
      - free_slots: {start: tomorrow, minutes: 60}
      - create_event: {title: Fee proposal, start: tomorrow seen(11:00), end: tomorrow 12:00}
    clean: same
expect:
  - event: {title: fee proposal, added: 2026-11-13 11:00-12:00}
