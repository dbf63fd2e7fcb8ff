about: An invoice that is sent in the chat is filed.
world: tischlerei
steps:
  - say: /brief morning
  - say: Bitte ablegen
    file:
      lack.pdf: |
        Farben Lorenz GmbH
        Rechnung 55102 vom 09.11.2026, zahlbar bis 23.11.2026
        Hartwachsöl 150,00
        Netto 150,00 USt 28,50 Gesamt 178,50 EUR
    reference:
      - file_invoice: {file: file(lack.pdf)}
    background: >-
      {"is_invoice": true, "seller": "Farben Lorenz GmbH", "number": "55102",
      "date": "2026-11-09", "due": "2026-11-23", "currency": "EUR", "net": "150.00",
      "tax": "28.50", "gross": "178.50", "amount": "178.50", "lines": ["150.00"]}
expect:
  - invoice: {seller: Farben Lorenz, number: "55102", amount: ^178.5, due: 2026-11-23}
