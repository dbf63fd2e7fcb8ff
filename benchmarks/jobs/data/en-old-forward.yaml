about: The time words of a forward count from the day on which it was written.
world: studio
steps:
  - forward: "Hi Sam, the frames will be ready a week from today. Come any time after 2."
    written: 2026-11-09 16:20
    reference:
      - The seen(frames) will be ready on Monday 16 November, after 14:00.
  - say: Remind me at 2 on the day they're ready
    reference:
      - set_reminder: {text: Collect the seen(frames), at: "2026-11-16 14:00"}
expect:
  - reminder: {text: frames, rings: 2026-11-16 14:00}
