about: A reminder on two weekdays, after the briefing.
world: tischlerei
steps:
  - say: /brief morning
  - say: Erinnere mich jeden Dienstag und Freitag um halb fünf nachmittags daran, den Spänesack zu leeren
    reference:
      - set_reminder: {text: Spänesack leeren, cron: "30 16 * * 2,5"}
    clean: same
expect:
  - reminder: {text: Spänesack, rings: [2026-11-13 16:30, 2026-11-17 16:30, 2026-11-20 16:30]}
