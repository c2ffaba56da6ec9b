# Records about an invented harbour town. Two scripted reviewers judge each, and the other three hear a dispute.
pack:
  id: archive
  description: The curated history of a harbour town, kept as records.
  mode: auto_low_risk
  audit_rate: 0
  guidance: A minute book or a gazette of the time outweighs a later plaque or guide.
  reviews:
    default: {strategy: dual, reviewers: [scripted-a, scripted-b, scripted-c, scripted-d, scripted-e]}
  rules:
    - id: conflicts
      description: Deciding this changes neither record. Reject or retract the one that is wrong.
      when: signal.type == "contradiction"
      action: HUMAN_GATE
      priority: P4
      reasons: [TWO_RECORDS_CONFLICT]

steps:
  - record: bridge
    days_ago: 19
    by: crawler
    submits: {statement: The swing bridge opened in 1932., subject: swing bridge}
    evidence: [{source: town guide, text: "A plaque on the east tower of the swing bridge gives the year 1932."}]
    panel: {support: 0.8, says: The plaque gives that year., cites: [E1]}
  - record: bridge
    days_ago: 14
    by: second-reviewer
    asks: dispute
    with: {reason: The plaque marks the laying of the first stone. The bridge opened the next spring.}
    evidence:
      - source: harbour gazette
        primary: true
        published_at: "1933-04-18"
        text: The swing bridge, begun last year, carried its first tram yesterday.
    panel: {support: 0.95, says: A report of the time puts the opening in April 1933., cites: [E1]}
  - record: bridge
    days_ago: 11
    by: crawler
    resubmits: {statement: The swing bridge opened on 17 April 1933., subject: swing bridge}
    evidence: [{source: council minutes, primary: true, text: "17 April 1933: the swing bridge was opened to traffic."}]
    panel: {support: 0.95, says: The minutes give that day., cites: [E1]}

  - record: lighthouse
    days_ago: 17
    by: graph-builder
    submits: {statement: The north lighthouse is 31 metres tall., subject: north lighthouse}
    evidence: [{source: list of lights, primary: true, text: "North light: white tower, 31 metres."}]
    panel: {support: 0.9, says: The list of lights gives that height., cites: [E1]}
  - record: lighthouse
    days_ago: 8
    by: feed-reader
    asks: qualify
    with: {qualification: That is the tower alone. The light stands 44 metres above high water.}
    evidence: [{source: list of lights, primary: true, text: "North light: elevation 44 metres above high water."}]
    panel: {support: 0.9, says: The list gives the two heights apart., cites: [E1]}

  - record: ferry
    days_ago: 16
    by: feed-reader
    submits: {statement: The island ferry sails four times a day., subject: island ferry}
    evidence: [{source: timetable, primary: true, text: "Sailings at 07:00, 11:00, 15:00 and 19:00."}]
    panel: {support: 0.95, says: The timetable lists four sailings., cites: [E1]}
  - record: ferry
    days_ago: 4
    by: feed-reader
    asks: supersede
    with: {statement: The island ferry sails three times a day., subject: island ferry}
    evidence: [{source: timetable, primary: true, text: "The 19:00 sailing is withdrawn. The other three stay."}]
    panel: {support: 0.9, says: The new timetable drops one sailing., cites: [E1]}

  - record: tunnel
    days_ago: 12
    by: crawler
    submits: {statement: A smugglers' tunnel joins the customs house to the quay., subject: customs house}
    evidence: [{source: walking tour, text: "Legend has it that a tunnel ran to the quay. None has been found."}]
    panel: {oppose: 0.9, says: The only source calls it a legend., cites: [E1]}

  - record: fire
    days_ago: 9
    by: graph-builder
    submits: {statement: The ropeworks fire came before the great flood., subject: ropeworks fire, predicate: before, object: great flood}
    evidence: [{source: parish notes, text: "The flood washed out what the fire had left of the ropeworks."}]
    panel: {support: 0.85, says: The flood met the ruins of the fire., cites: [E1]}
  - record: flood
    days_ago: 0.5
    by: event-resolver
    submits: {statement: The great flood came before the ropeworks fire., subject: great flood, predicate: before, object: ropeworks fire}
    evidence: [{source: insurer's ledger, text: "Ropeworks: claim for water, then a claim for fire. No dates survive."}]
    panel: {abstain: 0.5, says: The order of two undated claims does not settle it., cites: [E1]}

  - record: market
    days_ago: 7
    by: crawler
    submits: {statement: The fish market has stood on the west quay since 1871., subject: fish market}
    evidence: [{source: town guide, text: "The fish market has traded on the west quay since 1871."}]
    panel: {support: 0.8, says: The guide says so., cites: [E1]}
  - record: market
    days_ago: 0.45
    by: second-reviewer
    asks: dispute
    with: {reason: A harbour plan from after that year shows the market on the east quay.}
    evidence: [{source: harbour plan, primary: true, text: "Plan dated 18?8, the third digit torn. East quay: fish market."}]
    panel: {abstain: 0.5, says: The plan may be from before 1871 or after it., cites: [E1]}
