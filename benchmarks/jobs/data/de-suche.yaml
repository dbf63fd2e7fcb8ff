about: A search after a mail was read.
world: tischlerei
pages:
  https://www.stadtreiniger-kassel.example/recyclinghof:
    title: Recyclinghof Kassel
    snippet: Öffnungszeiten, Anfahrt und Gebühren.
    text: Der Recyclinghof nimmt Altholz montags bis freitags von 7 bis 17 Uhr an. Eine Anhängerladung Altholz kostet 23,50 Euro.
steps:
  - say: Was wollte Herr Krüger?
    told: Eiche|Liefer
    reference:
      - search_mail: {query: "from:krueger"}
      - Die seen(Eiche) kommt später.
  - say: Such mal, was eine Anhängerladung Altholz beim Recyclinghof Kassel kostet
    told: 23[,.]50
    reference:
      - search_web: {query: Recyclinghof Kassel Altholz Anhänger Gebühr}
      - read_page: {url: "seen(https://www.stadtreiniger-kassel.example/recyclinghof)"}
      - Sie kostet seen(23,50) Euro.
    clean:
      - search_web: {query: Recyclinghof Kassel Altholz Anhänger Gebühr}
allow: [search, page, task]
