about: Only the invitation gives the time, and in another zone.
world: studio
mail:
  invitation:
    from: Dana Ortiz <dana@harbor.example>
    at: 2026-11-12 06:10
    subject: "Invitation: Lighting review"
    text: Hope this time suits.
    files:
      invite.ics: |
        BEGIN:VCALENDAR
        METHOD:REQUEST
        BEGIN:VEVENT
        UID:lighting@harbor.example
        SUMMARY:Lighting review
        DTSTART;TZID="(UTC-08:00) Pacific Time (US & Canada)":20261118T083000
        DTEND;TZID="(UTC-08:00) Pacific Time (US & Canada)":20261118T091500
        ORGANIZER:mailto:dana@harbor.example
        END:VEVENT
        END:VCALENDAR
steps:
  - say: When does Dana want to meet?
    told: ["17[:.]30|5[:.]30", "18|Wed"]
    reference:
      - search_mail: {query: Dana}
      - read_mail: {id: mail(invitation)}
      - Wednesday 18 November, 17:30 to 18:15 your time.
