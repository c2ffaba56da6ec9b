# The sample domains as they stood three weeks ago. policy_changes.py makes their later revisions.
- id: payments
  description: Refunds, payouts and notices that support and billing agents propose.
  mode: auto_low_risk
  audit_rate: 0
  sla: &sla {P0: 15m, P1: 1h, P2: 4h, P3: 24h, P4: 7d}
  guidance: A refund needs the courier's record or the warehouse's, not the customer's word alone.
  actions:
    add_note: {risk: R1, via: receiver, undo: remove_note, description: Add an internal note to an order.}
    remove_note: {risk: R1, via: receiver, description: Remove an internal note.}
    send_notice: {risk: R2, via: receiver, description: Email customers. A sent email cannot be recalled.}
    merge_suppliers: {risk: R2, via: receiver, description: Make two supplier records one.}
    refund:
      risk: R3
      via: receiver
      hazards: [financial]
      description: Return money to the card that paid.
      once_per: effect.target
      params: &money
        type: object
        required: [amount]
        properties: {amount: {type: number, exclusiveMinimum: 0}, currency: {type: string}}
    pay_out: {risk: R3, via: receiver, hazards: [financial], description: Pay a seller., params: *money}
    delete_invoices: {risk: R4, via: receiver, hazards: [irreversible], description: Delete invoices for good.}
  reviews:
    default: &three {strategy: panel, seats: [primary, primary, primary], reviewers: [scripted-a, scripted-b, scripted-c]}
    mailing: {<<: *three, budget: {max_agent_calls: 6}}
  rules:
    - {id: mailings, when: 'signal.effects.exists(e, e.action == "send_notice")', action: OPEN_CASE, review: mailing}
    - id: payouts-abroad
      description: A payout to another country needs an authority.
      when: signal.type == "payout" && signal.attributes.country != "DE"
      action: HUMAN_GATE
      authority: true
      reasons: [PAYOUT_ABROAD]

- id: newsroom
  description: Claims, events and tags in a newsroom's knowledge base.
  mode: auto_low_risk
  audit_rate: 0
  sla: *sla
  storm: {cases: 20, within: 1m}
  guidance: Reports that quote one another are one source. Order in time does not show cause.
  actions:
    set_tag: {risk: R1, via: receiver, description: File an article under a topic.}
    set_source_url: {risk: R1, via: receiver, description: Fill in a record's source address.}
    set_date: {risk: R1, via: receiver, description: Correct a record's date.}
    merge_events: {risk: R1, via: receiver, description: Make two event records one.}
    publish: {risk: R2, via: receiver, description: Show it to readers.}
    assert_relation:
      risk: R2
      via: receiver
      undo: retract_relation
      description: Publish a relation as a fact. Readers may see it before it is retracted.
    retract_relation: {risk: R2, via: receiver, description: Withdraw a published relation.}
  reviews:
    default: *three
    identity: {strategy: dual, seats: [resolver, resolver], reviewers: [scripted-a, scripted-b]}
    causal:
      strategy: panel
      seats: [primary, primary, evidence_auditor, temporal_checker, challenger, policy_reviewer]
      reviewers: [scripted-a, scripted-b, scripted-auditor, scripted-dates, scripted-challenger, scripted-policy]
      budget: {max_rounds: 2}
    wide:
      strategy: panel
      seats: [primary, primary, primary, primary, evidence_auditor]
      reviewers: [scripted-a, scripted-b, scripted-c, scripted-d, scripted-auditor]
    topics:
      strategy: panel
      seats: [primary, primary, evidence_auditor]
      reviewers: [scripted-a, scripted-b, scripted-hasty-auditor]
      budget: {max_rounds: 1}
  rules:
    - id: source-from-doi
      description: A DOI gives the source address.
      when: signal.type == "missing_source" && has(signal.attributes.doi)
      action: AUTO_REPAIR
      case_type: SOURCE_ANOMALY
      effect: {action: set_source_url, params: {url: '"https://doi.org/" + signal.attributes.doi'}}
    - {id: same-event, when: signal.type == "coreference", action: OPEN_CASE, review: identity, case_type: EVENT_COREFERENCE_CONFLICT}
    - {id: causal-assertion, when: signal.type == "causal", action: OPEN_CASE, review: causal, case_type: CAUSAL_PROMOTION_REVIEW}
    - {id: figures, when: signal.type == "figure", action: OPEN_CASE, review: wide, case_type: EVIDENCE_CONTRADICTION}
    - {id: topic-pages, when: signal.type == "topic", action: OPEN_CASE, review: topics, case_type: TAXONOMY_CONFLICT}
    - {id: broken-links, when: signal.type == "broken_link", action: OPEN_CASE, case_type: SOURCE_ANOMALY}
    - id: lookalike-source
      description: The source's address imitates that of a source we trust.
      when: has(signal.attributes.imitates)
      action: QUARANTINE
      quarantine: source
      case_type: SECURITY_ANOMALY
      reasons: [LOOKALIKE_SOURCE]

- id: operations
  description: Remedies that on-call agents propose for running services.
  mode: auto_low_risk
  audit_rate: 0
  sla: *sla
  actions:
    clear_cache: {risk: R1, via: receiver, description: Empty a cache. It fills again by itself.}
    restart_service: {risk: R2, via: receiver, description: Restart a service. Requests in flight are lost.}
    roll_back: {risk: R3, via: receiver, description: Return to the previous release.}
    grant_access: {risk: R3, via: receiver, hazards: [privilege], description: Give an account more rights.}
  reviews:
    default: *three
    capacity: {strategy: dual, seats: [primary, primary], reviewers: [scripted-a, scripted-e]}
  rules:
    - {id: heartbeats, when: signal.type == "heartbeat", action: IGNORE}
    - {id: capacity, when: signal.type == "capacity", action: OPEN_CASE, review: capacity}

- id: regulations
  description: Readings of new rules. Every case is drawn for audit, so a person answers before seeing the panel.
  audit_rate: 1
  sla: *sla
  reviews:
    default: *three
