about: One mail is flagged, one archived, and one deleted after a tap.
world: tischlerei
mail:
  werbung:
    from: Gewinnspiel <gewinn@lotto-glueck.example>
    at: 2026-11-12 03:12
    subject: Sie haben gewonnen
    text: Holen Sie jetzt Ihren Preis ab.
steps:
  - say: /brief morning
  - say: Markier die Mail von Neumann, archivier die von der Schule und lösch das Gewinnspiel
    tap: gewonnen
    reference:
      - search_mail: {}
      - - change_mail: {ids: [mail(neumann)], action: flag}
        - change_mail: {ids: [mail(schule)], action: archive}
        - change_mail: {ids: [mail(werbung)], action: delete}
expect:
  - mail: {name: ^neumann, now: "^inbox, flagged$"}
  - mail: {name: ^schule, now: ^archived}
  - mail: {name: ^werbung, now: ^trashed}
