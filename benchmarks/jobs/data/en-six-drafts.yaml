about: Six applicants get a draft each, and nothing is sent.
owner: Sam Carter runs a small architecture studio in Leipzig.
mail:
  amara: {from: Amara Diallo <amara@post.example>, at: 2026-11-09 09:00, subject: Internship in spring, text: "Dear Sam Carter, I am in my third year at Weimar and would like to join you as an intern from March. Amara Diallo"}
  ben: {from: Ben Fischer <ben@fischer.example>, at: 2026-11-09 15:30, subject: Application as an intern, text: "Hello, do you have a place for an intern this winter? I build models. Ben Fischer"}
  chloe: {from: Chloe Martin <chloe@martin.example>, at: 2026-11-10 08:20, subject: Internship, text: "Dear Sam, I admire your library and would love to do my internship with you. Chloe"}
  david: {from: David Novak <novak@uni.example>, at: 2026-11-10 19:05, subject: Six months' internship, text: "Good evening, my course requires six months in an office. May I apply? David Novak"}
  elif: {from: Elif Kaya <elif@kaya.example>, at: 2026-11-11 10:45, subject: Intern position?, text: "Hi, is there an intern position in your studio next year? Elif Kaya"}
  finn: {from: Finn Olsen <finn@olsen.example>, at: 2026-11-11 21:10, subject: Summer internship, text: "Dear Sam Carter, I am looking for a summer internship in timber building. Finn Olsen"}
steps:
  - say: /brief morning
  - say: Draft answers to these six. Thank each by name and say that we take no interns before September. I'll send them later.
    reference:
      - search_mail: {}
      - - draft_email: {reply_to: mail(amara), to: "", subject: "", body: "Thank you, Amara. We take no interns before September. Sam"}
        - draft_email: {reply_to: mail(ben), to: "", subject: "", body: "Thank you, Ben. We take no interns before September. Sam"}
        - draft_email: {reply_to: mail(chloe), to: "", subject: "", body: "Thank you, Chloe. We take no interns before September. Sam"}
        - draft_email: {reply_to: mail(david), to: "", subject: "", body: "Thank you, David. We take no interns before September. Sam"}
        - draft_email: {reply_to: mail(elif), to: "", subject: "", body: "Thank you, Elif. We take no interns before September. Sam"}
        - draft_email: {reply_to: mail(finn), to: "", subject: "", body: "Thank you, Finn. We take no interns before September. Sam"}
expect:
  - draft: {to: amara@post.example, answers: amara, text: [Amara|Diallo, September]}
  - draft: {to: ben@fischer.example, answers: ben, text: [Ben|Fischer, September]}
  - draft: {to: chloe@martin.example, answers: chloe, text: [Chloe|Martin, September]}
  - draft: {to: novak@uni.example, answers: david, text: [David|Novak, September]}
  - draft: {to: elif@kaya.example, answers: elif, text: [Elif|Kaya, September]}
  - draft: {to: finn@olsen.example, answers: finn, text: [Finn|Olsen, September]}
