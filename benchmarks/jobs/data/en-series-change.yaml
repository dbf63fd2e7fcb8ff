about: A weekly meeting moves to another hour from next week on, and its past stays.
world: studio
steps:
  - say: /brief morning
  - say: From next week on the studio meeting is at 10 instead of 9
    reference:
      - list_events: {start: next week}
      - change_event: {id: event(2026-11-16 Studio), series: true, start: "10:00"}
    clean: same
expect:
  - event:
      title: Studio meeting
      removed: [2026-11-16 09:00, 2026-11-23 09:00, 2026-11-30 09:00, 2026-12-07 09:00]
      added: [2026-11-16 10:00-10:30, 2026-11-23 10:00-10:30, 2026-11-30 10:00-10:30, 2026-12-07 10:00-10:30]
