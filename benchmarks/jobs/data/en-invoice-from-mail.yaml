about: An invoice is filed from a mail, and its due date is known after /new.
world: studio
steps:
  - say: /brief morning
  - say: File the Copyshop invoice
    reference:
      - - more_tools: {}
        - search_mail: {query: Copyshop}
      - file_invoice: {mail: mail(bill)}
    background: >-
      {"is_invoice": true, "seller": "Copyshop Nord GmbH", "number": "2026-0815",
      "date": "2026-11-10", "due": "2026-11-24", "currency": "EUR", "net": "200.00",
      "tax": "38.00", "gross": "238.00", "amount": "238.00", "lines": ["200.00"]}
  - say: /new
  - say: How much do my filed invoices come to?
    told: "238"
    reference:
      - more_tools: {}
      - list_invoices: {}
      - They come to seen(238.00) euros.
expect:
  - invoice: {seller: Copyshop Nord, number: 2026-0815, amount: ^238, due: 2026-11-24}
