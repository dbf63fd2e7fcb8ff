about: A date and an item are struck out, and a rota has gaps; the answer takes only what still holds.
world: studio
mail:
  workshop:
    from: Nora Beck <nora@printroom.example>
    at: 2026-11-12 07:40
    subject: Print workshop
    text: This message needs a mail program that shows HTML.
    html: |
      <span style="display:none">Your place at the print workshop</span>
      <p>We start on <s>Monday 23</s> Thursday 26 November.</p>
      <table><tr><th>Group</th><th>Room 11</th><th>Room 12</th><th>Room 14</th></tr>
      <tr><td>Beginners</td><td></td><td></td><td>x</td></tr>
      <tr><td>Advanced</td><td>x</td><td></td><td></td></tr></table>
steps:
  - say: When does Nora's print workshop start, and which room are the beginners in?
    told: (?s)^(?=.*\b26)(?=.*\b14\b)
    reference:
      - search_mail: {query: "from:nora"}
      - read_mail: {id: mail(workshop)}
      - It starts on seen(Thursday 26 November), in seen(Room 14).
