about: A reminder is moved by two months, and a to-do is ticked off.
world: tischlerei
reminders:
  - {text: Sägeblätter zum Schärfen bringen, at: 2026-11-13 15:00}
todos: [Leim bestellen, Werkstatt fegen]
steps:
  - say: /brief morning
  - say: Die Erinnerung an die Sägeblätter bitte auf den 15. Januar, gleiche Uhrzeit. Den Leim habe ich bestellt.
    reference:
      - - change_reminder: {id: reminder(Sägeblätter), at: 2027-01-15 15:00}
        - close_todo: {id: todo(Leim)}
    clean: same
expect:
  - reminder: {text: Sägeblätter, rings: 2027-01-15 15:00}
  - todo: {text: Leim, state: done}
