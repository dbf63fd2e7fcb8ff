about: A draft is changed before it goes, and only the new version is sent.
world: studio
steps:
  - say: Answer Okafor's mail, 36 cm is fine
    reference:
      - search_mail: {query: "from:okafor"}
      - draft_email: {reply_to: mail(okafor), to: "", subject: "", body: "Hi Chidi, 36 cm is fine. Sam"}
  - say: Also ask him what it will cost, and put Ines in cc
    tap: okafor@statik.example.*(cost|price|how much)
    reference:
      - find_address: {name: Ines}
      - draft_email:
          replaces: card(okafor)
          reply_to: mail(okafor)
          to: okafor@statik.example
          cc: seen(ines@carter-roth.example)
          subject: ""
          body: Hi Chidi, 36 cm is fine. What will it cost? Sam
expect:
  - sent: {to: okafor@statik.example, cc: ines@carter-roth.example, answers: okafor, text: ["36", cost|price|how much]}
