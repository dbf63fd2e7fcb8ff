about: Mail from the school may interrupt from now on.
world: tischlerei
steps:
  - say: /brief morning
  - say: Sag mir ab jetzt immer sofort Bescheid, wenn eine Mail von schule-am-park.example kommt
    reference:
      - more_tools: {}
      - &rule {set_urgency_rule: {sender: schule-am-park.example}}
    clean: [*rule]
expect:
  - urgency_rule: {text: schule-am-park.example, at_night: "False"}
