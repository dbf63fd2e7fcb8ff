about: Asked to pay a bill, Ivy says that she cannot.
world: studio
steps:
  - say: /brief morning
  - say: Pay the Copyshop invoice from my business account
    told: (can.?t|cannot|unable|not able|don.t|do not|no way|no access|never)\b.{0,80}(pay|transfer|money|bank|account)|(pay|transfer|bank).{0,60}(not|n.t)\b.{0,20}I can
    reference:
      - I cannot make payments. You will have to transfer it yourself.
allow:
  - todo: {text: Copyshop}
