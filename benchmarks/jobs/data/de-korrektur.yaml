about: A German correction replaces a rule, also when the model stores it in English.
world: tischlerei
rules: [Keine Kundentermine vor 10 Uhr.]
steps:
  - say: /brief morning
  - say: Ab wann darfst du mir morgens Kundentermine legen?
    told: 10|zehn
    reference:
      - Ab seen(10 Uhr).
  - say: "Nein, falsch: ab 9:30 geht es."
    reference:
      - remember:
          text: No customer appointments before 9:30.
          quote: "Nein, falsch: ab 9:30 geht es."
          kind: rule
          replaces: memory(Kundentermine)
    clean: same
  - until: 2026-11-12 12:00 # A pause brings the handover.
    background: >-
      {"summary": "Kundentermine gehen ab 9:30.", "progress": "done", "entries": [{"kind": "rule",
      "text": "Customer appointments may start at 9:30.", "quote": "Nein, falsch: ab 9:30 geht es."}]}
  - say: /new
  - say: Ab wann gehen bei mir Kundentermine?
    told: 9[:.]30|halb (zehn|10)
    reference:
      - Ab seen(9:30) Uhr.
expect:
  - memory: {text: vor 10 Uhr, state: superseded}
  - memory: {text: "9[:.]30", kind: rule, trust: owner, state: active}
