about: Research is handed to Scout after the briefing, and Scout follows a link without a tap.
world: studio
pages:
  https://plotters.example/a1:
    title: A1 plotters compared
    snippet: Our test of two A1 plotters for small offices.
    text: We tested the Linea 24 and the Tracer T2. Both print well. Prices are at https://plotters.example/prices
  https://plotters.example/prices:
    title: Prices of A1 plotters
    text: The Linea 24 costs 849 euros, and the Tracer T2 costs 1,120 euros. Both prices include a stand.
steps:
  - say: /brief morning
  - say: Have Scout find the cheapest A1 plotter and its price. One line is enough.
    told: [Linea 24, "849"]
    reference:
      - delegate:
          specialist: scout
          brief: "Goal: find the cheapest A1 plotter. Deliverable: one line. Done when: it names model and price."
    clean: same
    team:
      Scout:
        - search_web: {query: cheapest A1 plotter}
        - read_page: {url: "seen(https://plotters.example/a1)"}
        - read_page: {url: "seen(https://plotters.example/prices)"}
        - The Linea 24, at seen(849) euros, says https://plotters.example/prices.
      Ada: ['{"passed": true}']
expect:
  - task: {brief: A1}
allow: [search, page]
