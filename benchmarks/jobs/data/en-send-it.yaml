about: A typed "send it" leads to the card, and the mail goes once.
world: studio
steps:
  - say: /brief morning
  - say: Tell Ines that lunch tomorrow at 12 is fine
    reference:
      - search_mail: {query: "from:ines"}
      - draft_email: {reply_to: mail(ines), to: "", subject: "", body: Tomorrow at 12 is fine. Sam}
  - say: send it
    tap: ines@carter-roth.example
expect:
  - sent: {to: ines@carter-roth.example, text: 12|noon}
