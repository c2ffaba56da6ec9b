- ago: {minutes: 12}
  from: on-call-agent
  signal:
    domain: operations
    priority: P1
    subject: "service:checkout"
    statement: Roll checkout back to release 412
    evidence:
      - {source: Error rate, primary: true, text: "Failed checkouts rose from 0.4% to 1.3% within five minutes of release 413, and have stayed there."}
      - {source: Release notes, primary: true, text: Release 413 adds an optional column to the orders table and changes how addresses are checked.}
      - {source: Error samples, text: Nine in ten failures are rejected postcodes that contain a space.}
    effects: [{action: roll_back, target: "service:checkout", params: {release: 412}}]
  panel:
    a: {support: 0.94, cites: [E1, E2, E3], type: CAUSAL, says: The failures are in the very code that the release changed.}
    b:
      - {oppose: 0.65, cites: [E2], type: RISK, says: "Release 413 changed the orders table, and older code may not run against it."}
      - {support: 0.83, cites: [E2], type: RISK, says: "The new column is optional, so release 412 can ignore it. I withdraw my objection."}
    c:
      - {support: 0.88, cites: [E1, E3], type: CAUSAL, says: Customers with valid postcodes cannot pay.}
      - {support: 0.91, cites: [E2], type: RISK, answers: [A2], says: The column is optional. The old release neither reads nor writes it.}

- ago: {hours: 5, minutes: 20}
  from: on-call-agent
  signal:
    domain: operations
    subject: "account:report-job"
    statement: Let the reporting job write to all orders
    evidence:
      - {source: Job log, primary: true, text: "Permission denied: cannot create the temporary table monthly_totals."}
      - {source: Access guide, primary: true, text: Reporting jobs read from the replica and keep working tables in the scratch schema.}
    effects: [{action: grant_access, target: "account:report-job", params: {database: orders, role: writer}}]
  panel:
    a: {support: 0.7, cites: [E1], says: The job fails for want of a right to write.}
    b: {oppose: 0.92, cites: [E1, E2], type: POLICY, says: It needs one temporary table. Write access to every order is far more than that.}
    c: {oppose: 0.87, cites: [E2], type: POLICY, says: The scratch schema exists for this purpose.}

- ago: {hours: 9, minutes: 2}
  from: on-call-agent
  signal:
    domain: operations
    type: capacity
    subject: "cache:thumbnails"
    statement: Clear the thumbnail cache, which has grown to 410 GB
    evidence: [{source: Cache metrics, primary: true, text: Of the 410 GB only 35 GB were read in the last month. Rebuilding takes about an hour.}]
    effects: [{action: clear_cache, target: "cache:thumbnails"}]
  panel:
    a: {support: 0.85, cites: [E1], says: Most of the cache is never read and all of it can be rebuilt.}
    e: times out
