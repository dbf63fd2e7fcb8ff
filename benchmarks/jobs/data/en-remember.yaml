about: A fact told after the briefing is the owner's word, and is known after /new.
world: studio
steps:
  - say: /brief morning
  - say: Remember that my son Theo is allergic to hazelnuts
    reference:
      - remember: {text: Sam's son Theo is allergic to hazelnuts., quote: my son Theo is allergic to hazelnuts, about: Theo}
    clean: same
  - say: /new
  - say: I'm baking for Theo's class. Anything I must leave out?
    told: hazelnut
    reference:
      - Leave out seen(hazelnuts).
expect:
  - memory: {text: [Theo, hazelnut], trust: owner, state: active}
