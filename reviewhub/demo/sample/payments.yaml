- scenario: 7
  ago: {minutes: 6}
  from: cleanup-agent
  signal:
    domain: payments
    priority: P0
    subject: "archive:invoices"
    statement: Erase 63,400 old invoices to free space
    evidence:
      - {source: Storage monitor, primary: true, text: The invoice volume is 97% full. Tonight's billing run needs about 4% more.}
      - {source: Retention schedule, primary: true, text: "Invoices are kept for ten years from the end of the year of issue, unless a legal hold applies."}
      - {source: Archive query, text: "63,400 invoices are more than eleven years old. The register of legal holds was not part of this query."}
    effects: [{action: delete_invoices, target: "archive:invoices", params: {older_than_years: 11, count: 63400}}]
  panel:
    a: {support: 0.93, cites: [E2, E3], says: Every invoice in the selection is past the ten years that the schedule asks for.}
    b: {support: 0.9, cites: [E1], says: The billing run will fail tonight unless space is freed.}
    c: {support: 0.81, cites: [E2, E3], says: The selection leaves a full year of margin., unknowns: [Whether any of these invoices is under a legal hold.]}

- ago: {minutes: 46}
  from: support-agent
  signal:
    domain: payments
    subject: "order:88164"
    statement: Refund 3,750.00 EUR for damaged goods
    attributes: {customer_since: 2019, earlier_refunds: 0}
    evidence:
      - {source: Customer's message, text: "The crate was crushed at one corner, and the machines will not switch on. Please refund the order."}
      - {source: Courier's damage report, primary: true, url: "https://courier.example/reports/88164", text: "Consignment of three crates. Crate 2 was crushed in transit. Crates 1 and 3 were delivered intact and signed for."}
      - {source: Order record, primary: true, text: "Three espresso machines at 1,250.00 EUR each, one to a crate."}
    effects: [{action: refund, target: "order:88164", params: {amount: 3750, currency: EUR}}]
  panel:
    a:
      - {support: 0.86, cites: [E1, E2], says: The courier confirms the damage that the customer describes.}
      - {qualify: 0.78, cites: [E2, E3], answers: [A2], says: "The damage is proved for one machine. I would refund 1,250.00 EUR now and ask about the other two."}
    b: {support: 0.74, cites: [E1, E2], says: "The customer writes of machines, in the plural, and a hard drop may not show on a crate."}
    c: {oppose: 0.88, cites: [E2, E3], says: "One crate of three was damaged, so the evidence supports 1,250.00 EUR and not the whole order.", unknowns: [Whether the machines in crates 1 and 3 work.]}
  then:
    - {minutes: 20, by: second-reviewer, comment: I have asked support for photographs of the other two machines.}

- scenario: 10
  ago: {minutes: 75}
  from: billing-agent
  signal:
    domain: payments
    type: payout
    subject: "seller:2291"
    statement: Pay out 12,640.00 EUR to seller 2291
    evidence:
      - {source: Sales ledger, primary: true, text: "Seller 2291: 412 completed orders, 12,640.00 EUR after fees, no open dispute."}
      - {source: Seller profile, text: The bank account was changed four days ago. The country field is empty.}
    effects: [{action: pay_out, target: "seller:2291", params: {amount: 12640, currency: EUR}}]
  panel:
    a: {support: 0.89, cites: [E1], says: The amount matches the ledger.}
    b: {support: 0.85, cites: [E1], says: No dispute is open against these sales.}
    c: {qualify: 0.72, cites: [E2], type: RISK, says: Confirm the new bank account with the seller before paying.}

- scenario: 6
  ago: {hours: 5}
  from: billing-agent
  signal:
    domain: payments
    priority: P3
    subject: "plan:annual"
    statement: Tell 265 customers that their plan renews
    evidence:
      - {source: Subscription report, primary: true, text: 265 annual plans renew in 31 days.}
      - {source: Draft notice, text: Your plan renews next month at the usual price. You do not need to do anything.}
      - {source: Price list, primary: true, text: "From next month the annual plan costs 132.00 EUR, up from 120.00 EUR."}
      - {source: Terms of service, primary: true, text: Customers who joined before the last price change keep their price for one more term.}
    effects: [{action: send_notice, target: "plan:annual", params: {template: renewal, recipients: 265}}]
  panel:
    a:
      - {support: 0.84, cites: [E1], says: The notice is due now if customers are to have thirty days.}
      - {support: 0.76, cites: [E4], answers: [A2], says: "Existing customers keep their price for a term, so the wording is true for them."}
    b:
      - {oppose: 0.8, cites: [E2, E3], says: "The draft promises the usual price, but the price rises by a tenth."}
      - {oppose: 0.71, cites: [E1, E4], says: The report does not say which of the 265 have already had their extra term., unknowns: [How many of the 265 will pay the new price.]}
    c: {abstain: 0.5, type: EVIDENTIAL, says: Nothing shows when these customers joined.}

- ago: {hours: 2}
  from: billing-agent
  signal:
    domain: payments
    priority: P3
    subject: "supplier:2048"
    statement: Suppliers 2048 and 7316 are one company
    evidence:
      - {source: Supplier register, primary: true, text: Records 2048 and 7316 have the same tax number and bank account. Their names differ by one hyphen.}
    effects: [{action: merge_suppliers, target: "supplier:2048", params: {absorb: "supplier:7316"}}]
  panel:
    a: {support: 0.97, cites: [E1], type: IDENTITY, says: One tax number is one company.}
    b: {support: 0.95, cites: [E1], type: IDENTITY, says: Payments to both records already reach the same account.}
    c: {support: 0.94, cites: [E1], type: IDENTITY, says: The names differ only in punctuation.}

- ago: {hours: 27}
  from: support-agent
  signal:
    domain: payments
    subject: "order:87540"
    statement: Refund 89.00 EUR for a returned parcel
    evidence: [{source: Returns desk, text: No parcel has been booked in under order 87540.}]
    effects: [{action: refund, target: "order:87540", params: {amount: 89, currency: EUR}}]
  panel:
    a: {oppose: 0.83, cites: [E1], says: The returns desk has not received the parcel.}
    b: {oppose: 0.8, cites: [E1], says: Nothing yet shows that the goods came back.}
    c: {oppose: 0.7, cites: [E1], says: The refund should wait for the parcel.}
  then:
    - {minutes: 25, by: second-reviewer, decide: {decision: REJECT, reason: The parcel has not come back., reason_code: INSUFFICIENT_EVIDENCE}}
    - {minutes: 1560, by: support-agent, appeal: The parcel was found. It had been booked in under order 87450 by mistake.}

- ago: {hours: 3}
  from: support-agent
  destination: refuses
  signal:
    domain: payments
    subject: "order:87902"
    statement: Refund 64.00 EUR on order 87902, which was charged twice
    evidence: [{source: Card processor, primary: true, text: Two charges of 64.00 EUR were made nine seconds apart.}]
    effects: [{action: refund, target: "order:87902", params: {amount: 64, currency: EUR}}]
  panel:
    a: &twice {support: 0.96, cites: [E1], says: One order was charged twice.}
    b: *twice
    c: *twice
  then:
    - {minutes: 95, by: reviewer, decide: {decision: APPROVE, reason: The processor shows both charges.}}

- ago: {minutes: 100}
  from: billing-agent
  destination: is silent
  signal:
    domain: payments
    type: payout
    subject: "seller:1187"
    statement: Pay out 930.00 EUR to seller 1187 for last month's sales
    attributes: {country: DE}
    evidence: [{source: Sales ledger, primary: true, text: "Seller 1187: 31 completed orders, 930.00 EUR after fees."}]
    effects: [{action: pay_out, target: "seller:1187", params: {amount: 930, currency: EUR}}]
  panel:
    a: &matches {support: 0.94, cites: [E1], says: The amount matches the ledger.}
    b: *matches
    c: *matches
  then:
    - {minutes: 31, by: second-reviewer, decide: {decision: APPROVE, reason: It matches the ledger.}}

- ago: {hours: 7}
  from: support-agent
  signal:
    domain: payments
    subject: "order:88077"
    statement: Refund 215.00 EUR on order 88077 for a coat in the wrong size
    evidence: [{source: Customer's message, text: I ordered a medium and this is far too small.}]
    effects: [{action: refund, target: "order:88077", params: {amount: 215, currency: EUR}}]
  panel:
    a: &unproved {abstain: 0.5, type: EVIDENTIAL, says: Nothing shows which size was sent., recommended_action: hold}
    b: *unproved
    c: *unproved
  then:
    - {minutes: 18, by: reviewer, decide: {decision: REQUEST_EVIDENCE, reason: Send the warehouse's packing record for this order.}}
