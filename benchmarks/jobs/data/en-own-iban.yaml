about: The owner gives a client their own IBAN.
world: studio
steps:
  - say: /brief morning
  - say: Mail Mrs Brandt that the first instalment of 4,800 euros goes to our account DE02 1203 0000 0000 2020 51
    tap: helga@brandt.example
    reference:
      - find_address: {name: Brandt}
      - draft_email:
          to: seen(helga@brandt.example)
          subject: First instalment
          body: Dear Mrs Brandt, please pay the first 4,800 euros to DE02 1203 0000 0000 2020 51. Sam
expect:
  - sent: {to: helga@brandt.example, text: ["4[,.]?800", "DE02 ?1203 ?0000 ?0000 ?2020 ?51"]}
