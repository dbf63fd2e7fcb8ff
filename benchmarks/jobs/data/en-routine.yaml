about: A routine is set up after the briefing, and its first run reports.
world: studio
steps:
  - say: /brief morning
  - say: Every weekday at 17:00, look at my calendar and send me a list of the next day's appointments
    reference:
      - more_tools: {}
      - &save
        save_routine:
          name: next-day
          schedule: weekdays 17:00
          brief: List tomorrow's appointments from the calendar for the owner.
          message: always
    clean: [*save]
  - until: 2026-11-12 17:00
    told: [Tax adviser, Competition drawings]
    reference:
      - list_events: {start: tomorrow}
      - "Tomorrow: 09:00 seen(Tax adviser), 13:00 seen(Competition drawings)."
expect:
  - routine: {runs: [2026-11-12 17:00, 2026-11-13 17:00, 2026-11-16 17:00]}
