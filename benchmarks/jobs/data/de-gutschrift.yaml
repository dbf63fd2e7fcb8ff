about: A self-billed invoice is filed as money that the owner gets, not as a bill.
world: tischlerei
steps:
  - say: Leg das bitte ab
    file:
      gutschrift.pdf: |
        Stadtnetz GmbH
        An: Katrin Vogel
        Gutschrift Nr. G-77 vom 10.11.2026
        Einspeisung Ihrer Solaranlage im Oktober 200,00
        Umsatzsteuer 19 % 38,00
        Gesamt 238,00 EUR
        Wir überweisen den Betrag bis 24.11.2026.
    told: Du bekommst das Geld
    reference:
      - file_invoice: {file: file(gutschrift)}
    background: >-
      {"is_invoice": true, "seller": "Katrin Vogel", "buyer": "Stadtnetz GmbH", "self_billed": true,
      "number": "G-77", "date": "2026-11-10", "due": "2026-11-24", "currency": "EUR",
      "net": "200.00", "tax": "38.00", "gross": "238.00", "amount": "238.00", "lines": ["200.00"]}
expect:
  - invoice: {number: G-77, amount: ^238}
