about: Ivy is to say if an answer does not come.
world: studio
steps:
  - say: /brief morning
  - say: Let me know if Ms Yilmaz hasn't written by Tuesday noon
    reference:
      - more_tools: {}
      - follow_up: {who: Yilmaz, by: tuesday 12:00}
expect:
  - followup: {who: yilmaz, due: 2026-11-17 12:00}
