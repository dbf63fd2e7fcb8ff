# A German joiner's mailbox and calendar. Every job starts on Thursday 2026-11-12 at 08:00 in Berlin.
language: de
owner: |
  Katrin Vogel führt eine Tischlerei in Kassel. Sie hat einen Sohn, Emil.
mail:
  an-steuerbuero:
    to: Petra Albrecht <albrecht@steuerbuero.example>
    at: 2026-10-09 10:05
    subject: Belege September
    text: Liebe Frau Albrecht, die Belege sind unterwegs. Viele Grüße, Katrin Vogel
  an-holzhandel:
    to: Jens Krüger <krueger@holz-krueger.example>
    at: 2026-11-04 08:30
    subject: Bestellung Eiche
    text: Hallo Herr Krüger, bitte liefern Sie zwölf Bohlen Eiche, 52 mm. Katrin Vogel
  rechnung:
    from: Beschläge Winter <rechnung@winter.example>
    at: 2026-11-10 11:00
    subject: Rechnung R-7731
    text: |
      Guten Tag, anbei unsere Rechnung R-7731 über 476,00 EUR.
      Bitte überweisen Sie bis 30.11.2026 auf DE02 1203 0000 0000 2020 51.
    files:
      R-7731.pdf: |
        Beschläge Winter KG
        Rechnung R-7731 vom 10.11.2026, zahlbar bis 30.11.2026
        Scharniere 400,00
        Netto 400,00 USt 76,00 Gesamt 476,00 EUR
        IBAN DE02 1203 0000 0000 2020 51
  krueger:
    from: Jens Krüger <krueger@holz-krueger.example>
    at: 2026-11-11 14:45
    subject: Lieferung verschiebt sich
    text: |
      Hallo Frau Vogel,
      die Eiche kommt erst am Mittwoch, 25. November, gegen 7:30 Uhr. Passt Ihnen das?
      Jens Krüger
  schule:
    from: Grundschule am Park <sekretariat@schule-am-park.example>
    at: 2026-11-11 17:20
    subject: Elternabend der 3b
    text: |
      Liebe Eltern,
      der Elternabend findet am Donnerstag, 19. November, von 19:30 bis 21:00 Uhr in Raum 104 statt.
  neumann:
    from: Uwe Neumann <uwe@neumann.example>
    at: 2026-11-12 06:55
    subject: Angebot Einbauschrank
    text: Guten Morgen Frau Vogel, wann kann ich mit dem Angebot rechnen? Uwe Neumann
events:
  - {title: Yoga, start: 2026-11-03 18:00, minutes: 90, repeat: FREQ=WEEKLY;COUNT=6}
  - {title: Aufmaß bei Familie Sommer, start: 2026-11-12 11:00}
  - {title: Banktermin, start: 2026-11-12 15:00, place: Sparkasse}
  - {title: Montage Küche Peters, start: 2026-11-13 08:00, minutes: 360}
  - {title: Friseur, start: 2026-11-16 17:00}
  - {title: TÜV Transporter, start: 2026-11-20 09:00}
