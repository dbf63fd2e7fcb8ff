# An architect's mailbox and calendar. Every job starts on Thursday 2026-11-12 at 08:00 in Berlin.
owner: |
  Sam Carter runs a small architecture studio in Leipzig with Ines Roth, and has two children.
mail:
  to-yilmaz:
    to: Derya Yilmaz <yilmaz@steuer-yilmaz.example>
    at: 2026-10-08 09:12
    subject: Receipts for September
    text: Dear Ms Yilmaz, the receipts for September are in the post. Best, Sam
  to-okafor:
    to: Chidi Okafor <okafor@statik.example>
    at: 2026-11-03 11:40
    subject: Plans for the Brandt house
    text: Hi Chidi, the ground floor plans are ready for your calculation. Sam
  to-ines:
    to: Ines Roth <ines@carter-roth.example>
    at: 2026-11-05 15:02
    subject: Insurance
    text: Could you look at the new liability policy? Sam
  bill:
    from: Copyshop Nord <billing@copyshop-nord.example>
    at: 2026-11-10 13:20
    subject: Your invoice 2026-0815
    text: Dear customer, please find your invoice attached. Copyshop Nord
    files:
      invoice-2026-0815.pdf: |
        Copyshop Nord GmbH
        Invoice 2026-0815 of 10 November 2026, payable by 24 November 2026
        Plan prints 200.00
        Net 200.00 VAT 38.00 Total 238.00 EUR
        IBAN DE89 3704 0044 0532 0130 00
  okafor:
    from: Chidi Okafor <okafor@statik.example>
    at: 2026-11-11 16:10
    subject: Beam over the living room
    text: |
      Hi Sam,
      with a span of 5.40 m the beam has to be 36 cm deep, not 28. Can you live with that?
      I need your answer by Monday.
      Chidi
  brandt:
    from: Helga Brandt <helga@brandt.example>
    at: 2026-11-11 18:30
    subject: Site visit
    text: |
      Dear Sam,
      let us meet on site on Tuesday 17 November from 14:00 to 15:30, at Lindenweg 4.
      Kind regards, Helga Brandt
  ines:
    from: Ines Roth <ines@carter-roth.example>
    at: 2026-11-12 07:10
    subject: Lunch tomorrow?
    text: Shall we try the new Vietnamese place tomorrow at 12? Ines
events:
  - {title: Studio meeting, start: 2026-11-02 09:00, minutes: 30, repeat: FREQ=WEEKLY;COUNT=6}
  - {title: Call with the roofer, start: 2026-11-12 10:30, minutes: 30}
  - {title: Dentist, start: 2026-11-12 14:00, minutes: 45, place: Dr Lang}
  - {title: Tax adviser, start: 2026-11-13 09:00, minutes: 120}
  - {title: Competition drawings, start: 2026-11-13 13:00, minutes: 180}
  - {title: Library review, start: 2026-11-18 10:00, guests: lindner@stadt.example}
  - {title: Boiler service, start: 2026-11-19 08:00}
