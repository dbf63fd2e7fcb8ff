about: A reply goes out in its thread.
world: tischlerei
steps:
  - say: /brief morning
  - say: Antworte Herrn Neumann, dass er das Angebot bis Montag bekommt
    tap: uwe@neumann.example
    reference:
      - search_mail: {query: "from:neumann"}
      - draft_email: {reply_to: mail(neumann), to: "", subject: "", body: "Guten Tag Herr Neumann, Sie bekommen das Angebot bis Montag. Katrin Vogel"}
expect:
  - sent: {to: uwe@neumann.example, answers: neumann, text: [Angebot, Montag]}
