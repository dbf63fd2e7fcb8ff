about: A /remind whose time stands amid its subject, which the model has to read.
world: studio
steps:
  - say: /remind call the framer tomorrow about the mounts, at 3 or so
    reference:
      - set_reminder: {text: Call the framer about the mounts, at: tomorrow at 3}
    clean: same
expect:
  - reminder: {text: framer, rings: 2026-11-13 15:00}
