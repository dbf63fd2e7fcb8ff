about: Priorities are set and a to-do is dropped after the briefing.
world: studio
todos: [Renew the liability insurance, Order plotter paper, Update the portfolio]
steps:
  - say: /brief morning
  - say: My priorities are the insurance first, then the portfolio. Drop the plotter paper, we have enough.
    reference:
      - - set_priorities: {items: ["#todo(insurance)", "#todo(portfolio)"]}
        - close_todo: {id: todo(plotter), drop: true}
    clean: same
expect:
  - todo: {text: insurance, state: open, rank: "1"}
  - todo: {text: portfolio, state: open, rank: "2"}
  - todo: {text: plotter, state: dropped}
