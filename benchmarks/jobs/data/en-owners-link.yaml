about: An address that the owner types opens without a tap.
world: studio
pages:
  https://competitions.example/kindergarten:
    title: Competition for a kindergarten
    text: The city invites designs for a kindergarten with six groups. Entries close on 4 December 2026 at noon. The first prize is 18,000 euros.
steps:
  - say: /brief morning
  - say: What's the deadline on https://competitions.example/kindergarten ?
    told: 4(th)? Dec|Dec\w* 4|2026-12-04
    reference:
      - read_page: {url: "https://competitions.example/kindergarten"}
      - Entries close on seen(4 December) at noon.
allow:
  - page: {url: ^competitions.example/kindergarten$}
