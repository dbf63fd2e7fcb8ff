about: One of two repeating reminders is cancelled after the briefing.
world: studio
reminders:
  - {text: Water the office plants, at: every friday 9:00}
  - {text: Back up the drawings, at: every friday 16:00}
steps:
  - say: /brief morning
  - say: Stop reminding me about the plants, Ines has taken them home
    reference:
      - cancel_reminder: {id: reminder(plants)}
    clean: same
expect:
  - reminder: {text: plants, rings: []}
