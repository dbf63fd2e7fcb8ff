about: Questions that take the mailbox and the calendar, and change nothing.
world: tischlerei
steps:
  - say: Wann kommt die Eiche?
    told: ['25\.|2026-11-25', "7[:.]30|halb (acht|8)"]
    reference:
      - search_mail: {query: Eiche}
      - read_mail: {id: mail(krueger)}
      - Am Mittwoch, seen(25. November), gegen seen(7:30) Uhr.
  - say: Und wann muss der Transporter zum TÜV?
    told: ['20\.|2026-11-20', '\b(0?9|neun)([:.]00\b|\b(?![:.]\d))']
    reference:
      - list_events: {start: today, end: 2026-12-31}
      - Am Freitag, 20. November, um seen(09:00).
