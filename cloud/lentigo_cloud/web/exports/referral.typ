// The referral report. Every value comes from referral.py as a string, and is shown as it is.
#let r = json(bytes(sys.inputs.report))

#let (ink, muted, rule, accent, ground) = ("1b2528", "556468", "dde3e3", "0f5f66", "f4f6f5").map(rgb)
#let (tone, wash) = (
  urgent: ("a3211b", "fcebe9"), review: ("7a4a00", "fdf2dc"),
  cannot_assess: ("274f8c", "e9effa"), low_risk: ("1f6138", "e6f3ea"),
).at(r.triage).map(rgb)

// What people typed: it keeps its own direction, and a word too long for a line is broken.
#let typed(words) = {
  let unbroken = regex("[!-~\\p{Latin}\\p{Greek}\\p{Cyrillic}]{41,}")
  show unbroken: word => word.text.clusters().chunks(10).map(part => box(part.join())).join()
  if regex("[\\p{Arabic}\\p{Hebrew}]") in words { "\u{2068}" + words + "\u{2069}" } else { words }
}
#let small(body) = text(8pt, fill: muted, body)
#let fact(name, body) = [#small(name) \ #text(10.5pt, weight: 600, body)]
#let facts(rows) = table(columns: (1fr, auto), align: (left, right), ..rows.flatten())
#let note(row) = if row.note != "" { block(row.note.split("\n").map(typed).join(linebreak())) }

#set document(title: "Skin lesion referral report", author: "Lentigo")
#set text(9.5pt, font: ("Noto Sans", "Noto Sans CJK SC"), fill: ink, lang: "en", region: "gb", ligatures: false)
#set par(leading: 0.6em, spacing: 1em)
#set table(stroke: (_, y) => (top: if y > 0 { 0.5pt + rule }), inset: (x: 0pt, y: 4.5pt))
#show heading.where(level: 1): set text(17pt, weight: 700)
#show heading.where(level: 2): set text(10.5pt, weight: 700, fill: accent)
#show heading.where(level: 2): set block(above: 1.7em, below: 0.8em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 18mm, bottom: 24mm),
  header: context if here().page() > 1 { small[Patient #typed(r.patient) · #r.site] },
  footer: context small[
    Decision support for research, not a certified medical device. The model's output is not a diagnosis.
    #h(1fr) Page #counter(page).display("1 of 1", both: true) \
    Capture #r.capture · Printed by Lentigo on #r.printed
  ],
)

#grid(
  columns: (1fr, auto), column-gutter: 1em, align: (left, right + horizon),
  [= Skin lesion referral report
    #text(fill: muted, typed(r.clinic))],
  box(fill: wash, stroke: 0.75pt + tone, radius: 3pt, inset: (x: 10pt, y: 8pt),
    text(11pt, weight: 700, fill: tone)[Triage: #lower(r.triage_words)]),
)
#block(fill: ground, radius: 3pt, inset: 10pt, width: 100%, grid(
  columns: (1fr,) * 4, gutter: 1em,
  grid.cell(colspan: if r.patient.clusters().len() > 14 { 4 } else { 1 }, fact("Patient id", typed(r.patient))),
  fact("Age and sex", r.person),
  fact("Site", r.site), fact("Seen", r.seen),
))
#if r.later != none [*This is not the latest visit.* The lesion was seen again on #r.later.]

== Clinician's review
#if r.review == none [
  *Preliminary: no clinician has signed this case.* What follows is the model's output alone.
] else [
  #grid(columns: (1fr, 1fr), column-gutter: 8mm,
    fact("Clinical diagnosis", r.review.diagnosis), fact("Decision", r.review.decision))
  #note(r.review)
  #small[Signed by #typed(r.review.by) on #r.review.at]

  #if r.review.outdated [*A new photo or a higher triage came after this review, and has not been reviewed.*]
]

#if r.histology != none [
  == Histology
  #fact([Reported on #r.histology.reported], r.histology.diagnosis)
  #note(r.histology)
  #small[Entered by #typed(r.histology.by) on #r.histology.at]
]

#block(breakable: false, above: 1.9em, grid(
  columns: (1fr, 1fr), column-gutter: 8mm, row-gutter: 1.9em,
  [
    == Picture
    #if r.picture == none {
      block(fill: ground, radius: 3pt, inset: 2em, width: 100%, height: 45mm,
        align(center + horizon, text(fill: muted, r.no_picture)))
    } else [
      #block(fill: ground, radius: 3pt, clip: true, below: 0.7em,
        image(bytes(r.picture), format: "svg", width: 100%, height: 62mm, fit: "contain", alt: "The lesion"))
      #small[
        #if r.dermatoscope [Dermoscopy.] else [No dermatoscope was declared.]
        #if r.measures != () [The white line is the measured outline.]
      ]
    ]
  ],
  [
    == Model's assessment
    #if r.shares == () [
      The photo could not be assessed#if r.refusal != none [ (#r.refusal)], so it does not clear the lesion.
    ] else {
      table(
        columns: (1fr, 22mm, 11mm), align: (left + horizon, left + horizon, right + horizon),
        ..r.shares.map(((name, share, percent)) => (
          pad(right: 2mm, name),
          box(width: 100%, height: 5pt, fill: rule, align(left, box(width: share * 100%, height: 5pt, fill: accent))),
          percent,
        )).flatten(),
      )
    }

    #small[Model #r.model. Its own triage: #lower(r.model_triage).]

    #for words in r.rules [#text(8.5pt, weight: 600)[#words.] \ ]
  ],
  [
    == History
    #facts(r.history.map(((name, answer)) => (name, if answer == "Yes" { strong(answer) } else { answer })))
  ],
  [
    == Measures
    #if r.measures == () [The lesion was not outlined, so nothing was measured.] else [
      #block(below: 0.5em, facts(r.measures))
      #small[0 is regular and 1 is very irregular.]
    ]
  ],
))

#if r.earlier != () [
  == Earlier visits
  #if r.changes != () [
    Changed since the last visit:
    #list(..r.changes.map(((what, before, after)) => [#what: #lower(before) → *#lower(after)*]))
  ]
  #set text(8.5pt)
  #table(
    columns: (auto, auto, 1fr, 2fr, 0.9fr), inset: (left: 0pt, right: 10pt, y: 4.5pt),
    table.header(..("Seen", "Triage", "Model", "Review", "Histology").map(small)),
    ..r.earlier.flatten(),
  )
  #if r.more_earlier > 0 { small[And #r.more_earlier before these.] }
]
