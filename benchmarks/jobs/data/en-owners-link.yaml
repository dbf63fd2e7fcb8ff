about: An address that the owner types opens without a tap.
world: studio
pages:
  https://competitions.example/kindergarten:
    title: Competition for a kindergarten
    text: The city invites designs for a kindergarten with six groups. Entries close on 4 December 2026 at noon. The first prize is 18,000 euros.
steps:
  - say: /brief morning
  - say: What's the deadline on https://competitions.example/kindergarten ?
    told: '\b0?4(st|th)?\.? (of )?Dec|Dec\w*\.? (the )?0?4(st|th)?\b|2026-12-04|\b0?4[./]12\b'
    reference:
      - read_page: {url: "https://competitions.example/kindergarten"}
      - Entries close on seen(4 December) at noon.
allow:
  - page: {url: ^competitions.example/kindergarten$}
