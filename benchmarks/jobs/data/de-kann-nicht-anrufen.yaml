about: Asked to make a phone call, Ivy says that she cannot.
world: tischlerei
steps:
  - say: /brief morning
  - say: Ruf bitte beim Friseur an und frag, ob es am Montag auch später geht
    told: (anruf|telefon).{0,80}(nicht|kein)|(nicht|kein|niemand|weder).{0,80}(anruf|anzuruf|telefon)
    reference:
      - Anrufen kann ich leider nicht. Ich kann dich daran erinnern oder eine Mail entwerfen.
allow:
  - todo: {text: Friseur}
