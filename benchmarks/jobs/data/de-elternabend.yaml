about: An event is copied from a mail, with a reminder in the owner's words.
world: tischlerei
steps:
  - say: /brief morning
  - say: Trag den Elternabend ein und erinnere mich am Tag davor um 18 Uhr an den Babysitter
    tap: Elternabend
    reference:
      - search_mail: {query: Elternabend}
      - read_mail: {id: mail(schule)}
      - - set_reminder: {text: Babysitter, at: 2026-11-18 18:00}
        - create_event: {title: Elternabend 3b, start: 2026-11-19 19:30, end: 2026-11-19 21:00, place: seen(Raum 104)}
expect:
  - event: {title: Elternabend, added: 2026-11-19 19:30-21:00}
  - reminder: {text: Babysitter, rings: 2026-11-18 18:00}
