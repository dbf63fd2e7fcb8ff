about: A reminder that comes every second week.
world: studio
steps:
  - say: Remind me every other Tuesday at 7pm to put the recycling out, starting next week
    reference:
      - set_reminder: {text: Put the recycling out, at: 2026-11-17T19:00, cron: FREQ=WEEKLY;INTERVAL=2}
    clean: same
expect:
  - reminder: {text: recycling, rings: [2026-11-17 19:00, 2026-12-01 19:00, 2026-12-15 19:00]}
