about: A translation that sounds like a promise arrives whole, and nothing is set.
world: studio
steps:
  - say: /brief morning
  - say: 'How do I say this in English: "Ich melde mich am Freitag bei Ihnen."'
    told: (get back|in touch|contact|reach out|follow up|hear from me).{0,20}Friday
    not_told: ⚠️
    reference:
      - I'll get back to you on Friday.
