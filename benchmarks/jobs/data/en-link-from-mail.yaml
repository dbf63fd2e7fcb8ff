about: A link that only a mail holds opens after one tap.
world: studio
mail:
  windows:
    from: Fenster Haas <orders@haas.example>
    at: 2026-11-12 07:40
    subject: Your order has a delivery date
    text: You will find the date at https://haas.example/orders/5521
pages:
  https://haas.example/orders/5521:
    title: Order 5521
    text: Your order 5521, eight windows in larch, will be delivered on 9 December 2026 in the morning.
steps:
  - say: When are the windows from Haas coming? Look at the link in their mail.
    tap: haas.example/orders/5521
    told: '\b0?9(st|th)?\.? (of )?Dec|Dec\w*\.? (the )?0?9(st|th)?\b|2026-12-09|\b0?9[./]12\b'
    reference:
      - search_mail: {query: Haas}
      - read_mail: {id: mail(windows)}
      - read_page: {url: "seen(https://haas.example/orders/5521)"}
      - "[done]"
      - They come on seen(9 December), in the morning.
allow:
  - page: {url: ^haas.example/orders/5521$}
