about: A revised lease is read with its clause numbers, tracked changes and struck text.
world: studio
steps:
  - say: /brief morning
  - say: The landlord sent this back. What does clause 3 say now, and can I bring the dog?
    file:
      lease.rtf: |
        {\rtf1\ansi{\*\revtbl{Unknown;}{Landlord;}}
        {\listtext 1.\tab}The studio is let from 1 January 2027.\par
        {\listtext 2.\tab}{\strike Pets are not allowed.} One dog may be kept.\par
        {\listtext 3.\tab}The rent is {\deleted\revauthdel1 900}{\revised\revauth1 950} euros a month.\par}
    told: ["950", dog]
    not_told: ["900950"]
    reference:
      - Clause 3 now sets the rent at 950 euros a month, up from 900. The ban on pets is struck out, and one dog is allowed.
