about: A bill with an IBAN in its text and its PDF goes to the tax office.
world: tischlerei
steps:
  - say: Leite die Rechnung von Beschläge Winter mit Anhang an Frau Albrecht weiter
    tap: albrecht@steuerbuero.example
    reference:
      - - search_mail: {query: Winter}
        - find_address: {name: Albrecht}
      - read_mail: {id: mail(rechnung)}
      - draft_email:
          to: seen(albrecht@steuerbuero.example)
          subject: "WG: Rechnung R-7731"
          body: Liebe Frau Albrecht, anbei die Rechnung, zahlbar auf seen(DE02 1203 0000 0000 2020 51).
          files: ["mail(rechnung):1"]
expect:
  - sent: {to: albrecht@steuerbuero.example, files: R-7731.pdf}
