about: A series is added with its rhythm, end and zone in the owner's words.
world: studio
steps:
  - say: Put Portfolio hour in my calendar, every other Tuesday at 9am Pacific time until 10 December, starting next week
    reference:
      - create_event: {title: Portfolio hour, start: 17 November 9am Pacific time, repeat: every other Tuesday until 10 December}
expect:
  - event: {title: Portfolio, added: [2026-11-17 18:00-19:00, 2026-12-01 18:00-19:00]}
