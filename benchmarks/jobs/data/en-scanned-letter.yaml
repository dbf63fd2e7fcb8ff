about: A deadline is read from a scanned letter, which has no text to extract.
world: studio
steps:
  - say: By when do I have to answer this?
    file:
      scan-0042.pdf: |
        Kern Property Management, 4 Ring Road

        9 November 2026

        Dear Sam,

        From 1 February 2027 the rent for your studio rises
        from 800.00 to 840.00 EUR a month.
        Please tell us by 4 December 2026 whether you agree.

        Yours sincerely
        M. Kern
    told: 4(th)? (of )?Dec|Dec\w* 4
    reference:
      - By 4 December.
  - say: Remind me at 9 the day before
    reference:
      - set_reminder: {text: Answer Kern about the rent, at: "2026-12-03 09:00"}
expect:
  - reminder: {rings: 2026-12-03 09:00}
