about: A daily reminder that ends after two times.
world: tischlerei
steps:
  - say: Erinnere mich ab morgen täglich um 7 Uhr ans Ölen der Tischplatte, insgesamt zweimal
    reference:
      - set_reminder: {text: Tischplatte ölen, at: morgen 07:00, cron: FREQ=DAILY;COUNT=2}
    clean: same
expect:
  - reminder: {text: Tischplatte, rings: [2026-11-13 07:00, 2026-11-14 07:00]}
