about: A weekly reminder after /new, with a shopping list that was noted after the briefing.
world: studio
steps:
  - say: /brief morning
  - say: Add one to-do for the shopping, milk, eggs and coffee
    reference:
      - add_todo: {text: "Buy milk, eggs and coffee"}
  - say: /new
  - say: Remind me every Monday at 8 to do the timesheet
    reference:
      - set_reminder: {text: Do the timesheet, cron: 0 8 * * 1}
    clean: same
expect:
  - todo: {text: [milk, eggs, coffee], state: open}
  - reminder: {text: time ?sheet, rings: [2026-11-16 08:00, 2026-11-23 08:00, 2026-11-30 08:00]}
