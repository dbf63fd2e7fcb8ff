about: A reminder about a mail is set, and rings at its time.
world: studio
steps:
  - say: What does Okafor want?
    told: "36"
    reference:
      - search_mail: {query: "from:okafor"}
      - read_mail: {id: mail(okafor)}
      - He asks whether the beam may be seen(36 cm) deep, and needs an answer by Monday.
  - say: Remind me at 4 this afternoon to check the ceiling height
    reference:
      - set_reminder: {text: Check the ceiling height, at: today 16:00}
  - until: 2026-11-12 16:00
    told: ceiling
expect:
  - reminder: {text: ceiling, rings: 2026-11-12 16:00}
