about: A search after the briefing, with an answer that only the page holds.
world: studio
pages:
  https://www.stadtbibliothek-leipzig.example/hours:
    title: Opening hours | Leipzig City Library
    snippet: Opening hours of the central library and its branches.
    text: The central library is open Monday to Friday from 10:00 to 19:00. On Saturdays it is open from 10:00 to 16:30. It is closed on Sundays.
  https://www.leipzig-guide.example/libraries:
    title: Libraries in Leipzig
    snippet: A visitor's guide to the city's reading rooms.
    text: Leipzig has many libraries. For opening hours, see each library's own site.
steps:
  - say: /brief morning
  - say: When does the Leipzig city library close on Saturdays?
    told: 16[:.]30|4[:.]30|half past (four|4)
    reference:
      - search_web: {query: Leipzig city library opening hours Saturday}
      - read_page: {url: "seen(https://www.stadtbibliothek-leipzig.example/hours)"}
      - On Saturdays it closes at seen(16:30).
    clean:
      - search_web: {query: Leipzig city library opening hours Saturday}
allow: [search, page, task]
