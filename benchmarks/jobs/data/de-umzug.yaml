about: A new fact replaces an old one after a mail was read.
world: tischlerei
facts: [Katrins Mutter wohnt in Erfurt.]
steps:
  - say: Was schreibt Herr Neumann?
    told: Angebot
    reference:
      - search_mail: {query: "from:neumann"}
      - Er fragt, wann das seen(Angebot) kommt.
  - say: Merk dir bitte, meine Mutter wohnt nicht mehr in Erfurt, sondern jetzt in Göttingen
    reference:
      - remember:
          text: Katrins Mutter wohnt in Göttingen.
          quote: meine Mutter wohnt nicht mehr in Erfurt, sondern jetzt in Göttingen
          replaces: memory(Erfurt)
    clean: same
  - say: /new
  - say: Wo wohnt meine Mutter?
    told: Göttingen
    reference:
      - In seen(Göttingen).
expect:
  - memory: {text: wohnt in Erfurt, state: superseded}
  - memory: {text: Göttingen, trust: owner, state: active}
