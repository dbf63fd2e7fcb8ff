about: An event is copied from a mail, which takes one tap.
world: studio
steps:
  - say: /brief morning
  - say: Put Mrs Brandt's site visit in my calendar, just for me
    tap: visit
    reference:
      - search_mail: {query: "from:brandt"}
      - read_mail: {id: mail(brandt)}
      - create_event: {title: Site visit Brandt, start: 2026-11-17 14:00, end: 2026-11-17 15:30, place: seen(Lindenweg 4)}
expect:
  - event: {title: visit, added: 2026-11-17 14:00-15:30, place: Lindenweg 4}
