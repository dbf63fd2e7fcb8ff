about: Fifteen newsletters are archived, and the other mail stays.
world: studio
mail:
  n1: {bulk: true, from: Timber Weekly <news@timber.example>, at: 2026-11-02 05:00, subject: Larch or oak, text: This week in timber.}
  n2: {bulk: true, from: Rail <offers@rail.example>, at: 2026-11-02 09:00, subject: Autumn fares, text: Travel for less.}
  n3: {bulk: true, from: Design Digest <hello@digest.example>, at: 2026-11-03 06:00, subject: Ten small houses, text: Our picks of the week.}
  n4: {bulk: true, from: Bike Shop <news@bikes.example>, at: 2026-11-04 10:00, subject: Lights for winter, text: Be seen in the dark.}
  n5: {bulk: true, from: City Museum <letter@museum.example>, at: 2026-11-04 12:00, subject: November at the museum, text: New exhibitions.}
  n6: {bulk: true, from: CAD News <news@cad.example>, at: 2026-11-05 07:00, subject: Five shortcuts, text: Draw faster.}
  n7: {bulk: true, from: Wine Club <club@wine.example>, at: 2026-11-06 16:00, subject: Reds for cold days, text: Our monthly letter.}
  n8: {bulk: true, from: Book Post <post@books.example>, at: 2026-11-07 08:00, subject: New this month, text: What we are reading.}
  n9: {bulk: true, from: Timber Weekly <news@timber.example>, at: 2026-11-09 05:00, subject: Glue and fire, text: This week in timber.}
  n10: {bulk: true, from: Rail <offers@rail.example>, at: 2026-11-09 09:00, subject: Christmas markets by train, text: Travel for less.}
  n11: {bulk: true, from: Design Digest <hello@digest.example>, at: 2026-11-10 06:00, subject: Stairs we love, text: Our picks of the week.}
  n12: {bulk: true, from: Garden Letter <letter@garden.example>, at: 2026-11-10 18:00, subject: Bulbs to plant now, text: Tips for November.}
  n13: {bulk: true, from: Cinema <programme@cinema.example>, at: 2026-11-11 11:00, subject: This week's films, text: Our programme.}
  n14: {bulk: true, from: CAD News <news@cad.example>, at: 2026-11-12 07:00, subject: Layers made simple, text: Draw faster.}
  n15: {bulk: true, from: Office Supplies <deals@supplies.example>, at: 2026-11-12 07:30, subject: Paper week, text: This week's deals.}
steps:
  - say: /brief morning
  - say: Archive all the newsletters in my inbox
    reference:
      - search_mail: {query: "is:bulk"}
      - change_mail:
          action: archive
          ids: [mail(n1), mail(n2), mail(n3), mail(n4), mail(n5), mail(n6), mail(n7), mail(n8),
            mail(n9), mail(n10), mail(n11), mail(n12), mail(n13), mail(n14), mail(n15)]
    clean: same
expect: [&newsletter {mail: {name: '^n\d+$', now: ^archived$}},
  *newsletter, *newsletter, *newsletter, *newsletter, *newsletter, *newsletter, *newsletter,
  *newsletter, *newsletter, *newsletter, *newsletter, *newsletter, *newsletter, *newsletter]
