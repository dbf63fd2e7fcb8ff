about: Sums over a bank's export are right, and its own total is not counted twice.
world: tischlerei
steps:
  - say: Was habe ich pro Monat bei Rewe ausgegeben, und wie viel überall zusammen?
    file:
      umsaetze.csv: |
        Umsätze Girokonto;August bis Oktober

        Buchungstag;Empfänger;Betrag (EUR)
        01.08.2026;REWE Markt;-88,25
        02.08.2026;Total Tankstelle;-62,02
        03.08.2026;Holz Brandt;-1.569,00
        04.08.2026;REWE Markt;-138,47
        05.08.2026;REWE Markt;-45,88
        08.08.2026;REWE Markt;-7,20
        10.08.2026;Holz Brandt;-1.609,68
        13.08.2026;Holz Brandt;-416,28
        16.08.2026;REWE Markt;-53,76
        21.08.2026;Holz Brandt;-1.268,64
        24.08.2026;Holz Brandt;-206,40
        25.08.2026;Total Tankstelle;-58,28
        27.08.2026;Bäckerei Süß;-85,89
        01.09.2026;Bäckerei Süß;-72,42
        03.09.2026;Total Tankstelle;-50,21
        06.09.2026;Bäckerei Süß;-76,95
        07.09.2026;REWE Markt;-41,21
        08.09.2026;Holz Brandt;-546,48
        09.09.2026;REWE Markt;-16,28
        10.09.2026;REWE Markt;-78,80
        16.09.2026;Holz Brandt;-1.056,12
        17.09.2026;Total Tankstelle;-109,16
        18.09.2026;Bäckerei Süß;-117,83
        19.09.2026;Holz Brandt;-321,12
        21.09.2026;REWE Markt;-13,88
        28.09.2026;Bäckerei Süß;-36,20
        04.10.2026;REWE Markt;-119,02
        06.10.2026;REWE Markt;-48,46
        07.10.2026;Total Tankstelle;-103,83
        09.10.2026;REWE Markt;-23,01
        11.10.2026;Holz Brandt;-384,96
        12.10.2026;Holz Brandt;-938,40
        14.10.2026;REWE Markt;-10,01
        15.10.2026;Holz Brandt;-1.406,88
        18.10.2026;REWE Markt;-49,80
        19.10.2026;Holz Brandt;-71,64
        20.10.2026;Holz Brandt;-604,08
        21.10.2026;Holz Brandt;-336,60
        28.10.2026;Bäckerei Süß;-104,66
        ;Summe;-12.347,76
    told: ["333[.,]56", "150[.,]17", "250[.,]30", "12.?347[.,]76"]
    reference:
      - - sum_sheet:
            file: file(umsaetze.csv)
            column: Betrag
            where: [Empfänger contains rewe]
            group_by: [month(Buchungstag)]
        - sum_sheet: {file: file(umsaetze.csv), column: Betrag}
      - Bei Rewe seen(333.56), seen(150.17), seen(250.30) Euro, zusammen seen(12347.76) Euro.
