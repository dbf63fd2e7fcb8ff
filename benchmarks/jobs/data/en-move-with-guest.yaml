about: A meeting with a guest moves after a tap, and the guest is told.
world: studio
steps:
  - say: /brief morning
  - say: Push Wednesday's library review back by an hour
    tap: Library review
    reference:
      - list_events: {start: wednesday}
      - change_event: {id: event(Library), start: "11:00"}
expect:
  - event: {title: Library review, removed: 2026-11-18 10:00, added: 2026-11-18 11:00-12:00, guests: lindner@stadt.example}
  - sent: {to: lindner@stadt.example}
