- ago: {minutes: 49}
  from: graph-builder
  signal:
    domain: newsroom
    type: causal
    priority: P1
    subject: "relation:652"
    statement: The storm put an end to the island ferry
    evidence:
      - {source: Coastal news, url: "https://coastal-news.example/ferry", published_at: $year-11-28, text: "The ferry made its last crossing yesterday, two weeks after the storm of 13 November tore off its ramp."}
      - {source: Travel magazine, url: "https://travel-magazine.example/islands", published_at: $year-11-30, text: "Storm damage has ended sixty years of crossings, the coastal news reports."}
    effects: [{action: assert_relation, target: "relation:652", params: {predicate: causes, status: asserted}}]
  panel:
    a: {support: 0.92, cites: [E1, E2], type: CAUSAL, says: Two outlets connect the end of the service with the storm.}
    b: {support: 0.85, cites: [E1, E2], type: CAUSAL, says: "A ferry with no ramp cannot carry cars, and no other reason is offered."}
    auditor:
      - abstain: 0.5
        type: EVIDENTIAL
        says: Neither report asked the operator. I have looked up the harbour board's minutes.
        new_evidence:
          - {source: Harbour board minutes, primary: true, url: "https://harbour.example/minutes/september", published_at: $year-09-06, text: "Resolved: the ferry contract will not be renewed, and the service ends on 27 November, when the new bridge opens."}
      - {oppose: 0.9, cites: [E3], type: TEMPORAL, critical: PRIMARY_SOURCE_CONTRADICTS, says: "The last crossing was fixed for 27 November back in September, two months before the storm.", unknowns: [Whether the summer excursions would have gone on without the damage.]}
    dates: {qualify: 0.7, cites: [E1], type: TEMPORAL, says: "The storm came before the last crossing, but the reports do not say when ending the service was decided."}
    challenger:
      - {oppose: 0.62, cites: [E1], type: CAUSAL, says: The ferry went on sailing for two weeks after the storm.}
      - {oppose: 0.8, cites: [E2], type: EVIDENTIAL, answers: [A1], says: "The magazine only repeats the coastal news, so there is one source and not two."}
    policy: {support: 0.9, type: POLICY, says: The relation can be retracted and names no private person.}

- scenario: 3
  ago: {hours: 2, minutes: 40}
  from: graph-builder
  signal:
    domain: newsroom
    type: causal
    subject: "relation:764"
    statement: The cycle lane caused shop sales to fall
    evidence:
      - {source: Council bulletin, primary: true, published_at: $year-04-03, text: The cycle lane on the high street opened on 2 April.}
      - {source: Traders' survey, published_at: $year-07-10, text: Sales from April to June were 8% lower than a year before. The survey did not ask why.}
    effects: [{action: assert_relation, target: "relation:764", params: {predicate: causes, status: asserted}}]
  panel:
    a: {support: 0.66, cites: [E1, E2], type: CAUSAL, says: Sales fell in the very quarter in which the lane opened.}
    b: {support: 0.58, cites: [E1, E2], type: CAUSAL, says: No other change to the street is reported.}
    auditor: {oppose: 0.91, cites: [E2], type: CAUSAL, says: No source claims a cause. The survey says that it did not ask., unknowns: [How sales changed on streets with no new lane.]}
    dates: {qualify: 0.88, cites: [E1, E2], type: TEMPORAL, says: The dates support “came before” and nothing stronger.}
    challenger: {oppose: 0.75, cites: [E2], type: CAUSAL, says: Weather or prices could explain the same fall.}
    policy: {support: 0.86, type: POLICY, says: The relation can be retracted and names no private person.}

- scenario: 4
  ago: {minutes: 110}
  from: feed-reader
  signal:
    domain: newsroom
    type: figure
    subject: "project:harbour-bridge"
    statement: The bridge repairs will cost 140 million
    evidence:
      - {source: Wire service, url: "https://wire.example/bridge", published_at: $year-11-12, text: "Repairs to the harbour bridge will cost 140 million, the council said on Tuesday."}
      - {source: Morning paper, published_at: $year-11-13, text: Bridge bill hits 140 million.}
      - {source: Radio bulletin, published_at: $year-11-13, text: The harbour bridge needs 140 million in repairs.}
      - {source: Council budget, primary: true, url: "https://council.example/budget", published_at: $year-11-11, text: "Harbour bridge, repairs: 14.0 million over three years."}
    effects: [{action: publish, target: "project:harbour-bridge", params: {cost_in_millions: 140}}]
  panel:
    a: {support: 0.93, cites: [E1, E2, E3], says: Three outlets give the same figure.}
    b: {support: 0.9, cites: [E1], says: The wire service attributes the figure to the council.}
    c: {support: 0.88, cites: [E1, E2, E3], says: The reports agree and none has been corrected.}
    d: {support: 0.84, cites: [E1], says: The figure is plausible for a bridge of this size.}
    auditor: {oppose: 0.95, cites: [E4], critical: PRIMARY_SOURCE_CONTRADICTS, says: The budget says 14.0 million. The wire report seems to have lost the decimal point and the others followed it.}

- scenario: 2
  ago: {hours: 2, minutes: 20}
  from: event-resolver
  signal:
    domain: newsroom
    type: coreference
    priority: P2
    subject: "event:4410"
    statement: Two reports describe the same walkout
    evidence:
      - {source: Union newsletter, published_at: $year-10-07, text: "Drivers at the east bus depot stopped work at 06:00 on Monday over night pay."}
      - {source: Evening paper, published_at: $year-10-07, text: "About 200 transport workers walked out on Monday, halting two tram lines until noon."}
    effects: [{action: merge_events, target: "event:4410", params: {absorb: "event:4417"}}]
  panel:
    a: {support: 0.78, cites: [E1, E2], type: IDENTITY, says: "It is one city and one morning, and both are walkouts."}
    b: {oppose: 0.74, cites: [E1, E2], type: IDENTITY, says: Bus drivers do not run the trams. These may be two workforces., unknowns: [Whether one union called both stoppages.]}

- scenario: 14
  ago: {hours: 6}
  from: event-resolver
  signal:
    domain: newsroom
    type: coreference
    subject: "event:4382"
    statement: Two reports of a warehouse fire describe the same event
    evidence:
      - {source: Fire service log, primary: true, text: "Called at 23:40 on Friday to a warehouse on the canal road."}
      - {source: Community newsletter, text: A storage building near the canal burned at the weekend.}
    effects: [{action: merge_events, target: "event:4382", params: {absorb: "event:4391"}}]
  panel:
    a: {support: 0.6, cites: [E1, E2], type: IDENTITY, recommended_action: keep_distinct, says: "It is probably one fire, but that is too little to merge on."}
    b: {oppose: 0.62, cites: [E2], type: IDENTITY, recommended_action: keep_distinct, says: The newsletter gives neither a street nor a day.}

- scenario: 5
  ago: {hours: 4}
  from: feed-reader
  signal:
    domain: newsroom
    subject: "place:central-library"
    statement: The central library has closed for good
    evidence:
      - {source: Library notice, primary: true, text: The central library is closed until further notice. Loans can be returned at any branch.}
      - {source: Property listing, text: "Former library building, available to let from spring."}
  panel:
    a:
      - {support: 0.72, cites: [E2], says: The building is being offered to let as a former library.}
      - {support: 0.72, cites: [E2], says: Nobody would advertise the premises if the library were coming back.}
    b:
      - {oppose: 0.7, cites: [E1], type: SEMANTIC, says: “Until further notice” is not “for good”.}
      - {oppose: 0.7, cites: [E1], type: SEMANTIC, says: The library's own wording leaves a reopening possible.}
    c:
      - {support: 0.64, cites: [E2], says: The listing treats the closure as final.}
      - {support: 0.64, cites: [E2], says: A lease from spring implies that the closure is permanent.}

- scenario: 9
  ago: {days: 3}
  from: graph-builder
  signal:
    domain: newsroom
    subject: "event:3907"
    statement: Correct the date of the river flood from 4 May to 5 April
    evidence:
      - {source: River gauge, primary: true, text: "The river topped the wall at 23:20 on 4 April and peaked at 03:00 on 5 April."}
    effects: [{action: set_date, target: "event:3907", params: {date: $year-04-05}}]
  panel:
    a: {support: 0.85, cites: [E1], type: TEMPORAL, says: The peak was on 5 April. Day and month had been swapped.}
    b: {oppose: 0.8, cites: [E1], type: TEMPORAL, says: "May is wrong, but the flood began on 4 April."}
    c: {support: 0.7, cites: [E1], type: TEMPORAL, says: Most of the flooding happened on 5 April.}
  then:
    - minutes: 34
      by: reviewer
      worker_crashes: true
      decide:
        decision: EDIT
        reason: We date an event by its start.
        effects: [{action: set_date, target: "event:3907", params: {date: $year-04-04}}]

- scenario: 13
  ago: {hours: 26}
  from: feed-reader
  signal:
    domain: newsroom
    subject: "event:4356"
    statement: Nine people were injured when the tram derailed
    evidence: [{source: Ambulance service, primary: true, text: We have treated nine people at the scene of the derailment.}]
  panel:
    a: {support: 0.93, cites: [E1], says: The ambulance service gives this figure itself.}
    b: {support: 0.9, cites: [E1], says: The source is first-hand and nothing contradicts it.}
    c: {support: 0.87, cites: [E1], says: Nine were treated at the scene.}
  then:
    - minutes: 1380
      by: feed-reader
      evidence: {source: City hospital, primary: true, text: "Three more passengers came in overnight, which brings the number of injured to twelve."}

- scenario: 11
  ago: {minutes: 85}
  from: taxonomy-bot
  signal:
    domain: newsroom
    type: topic
    subject: "page:power-grid"
    statement: Publish the topic page for “the power grid”
    evidence: [{source: Draft page, text: "The page lists 14 articles, each of which an editor has approved for it."}]
    effects: [{action: publish, target: "page:power-grid", params: {articles: 14}}]

- ago: {days: 2}
  from: taxonomy-bot
  signal:
    domain: newsroom
    priority: P4
    subject: "topic:health"
    statement: Move 23 articles from “health” to “hospitals”
    evidence:
      - {source: Topic guide, primary: true, text: "“Hospitals” covers wards, staff and waiting lists. Diseases and treatments stay under “health”."}
      - {source: Article list, text: "Nineteen of the 23 are about wards or staff, and four are about a drug trial run at the city hospital."}
    effects: [{action: set_tag, target: "topic:health", params: {topic: hospitals, articles: 23}}]
  panel:
    a: {support: 0.8, cites: [E1, E2], type: SEMANTIC, says: The trial is the hospital's own work and belongs with it.}
    b: {oppose: 0.76, cites: [E1, E2], type: SEMANTIC, says: "Four articles are about a treatment, which the guide keeps under “health”."}
    c: {qualify: 0.83, cites: [E2], type: SEMANTIC, says: Move the nineteen and give the other four both tags.}
