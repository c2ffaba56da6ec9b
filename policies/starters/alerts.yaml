# Alerts from monitoring, and the remedies that agents propose for them. Load it with `reviewhub apply starter:alerts`.
#
# An alert is {"domain": "alerts", "type": "alert", "subject": "service:checkout",
#              "attributes": {"severity": "critical", "status": "firing"}}.
# With no statement, repeats on one subject join one open case. A remedy is a signal with an effect, and every
# action is a grant that the agent redeems.
domains:
  - id: alerts
    description: Alerts from monitoring, and proposed remedies.
    mode: recommend # Reviewers advise and people decide.
    guidance: Judge whether the evidence shows a real fault, and whether the remedy is the smallest that would help.
    storm: {cases: 50, within: 1m} # Past this, one source's cases wait under one incident. P0 and P1 never do.
    hold_in_incident: [scale_service, silence_alert] # These wait while an operator has an incident open.

    actions:
      silence_alert:
        risk: R2
        description: Hide an alert for at most a day.
        params:
          type: object
          required: [minutes]
          properties: {minutes: {type: integer, minimum: 1, maximum: 1440}}
      # A remedy that was right half an hour ago may be wrong now.
      restart_service: {risk: R2, grant_expires_after: 30m, description: Restart a service.}
      scale_service: {risk: R2, grant_expires_after: 30m, description: Change how many instances run.}
      roll_back: {risk: R3, grant_expires_after: 30m, description: Return to the previous release.}
      fail_over: {risk: R4, grant_expires_after: 30m, description: Move to the standby. Recent writes may be lost.}

    # When several rules match, the strictest holds. An alert that matches none still opens a case.
    # The quiet rules never match a signal with an effect, so that no request is dropped unanswered.
    rules:
      - id: heartbeats
        when: signal.type == "heartbeat" && size(signal.effects) == 0
        action: IGNORE

      - id: resolved
        description: The end of an alert opens no case. It joins one that is still open, which a person then closes.
        when: >-
          size(signal.effects) == 0 && has(signal.attributes.status) && signal.attributes.status == "resolved" &&
          !context.case.open
        action: LOG_ONLY

      - id: informational
        when: >-
          size(signal.effects) == 0 && has(signal.attributes.severity) &&
          string(signal.attributes.severity).lowerAscii() in ["info", "none", "debug"]
        action: LOG_ONLY

      - id: warnings
        when: >-
          has(signal.attributes.severity) && string(signal.attributes.severity).lowerAscii() == "warning" &&
          !(has(signal.attributes.status) && signal.attributes.status == "resolved")
        action: OPEN_CASE
        priority: P2

      - id: critical
        when: >-
          has(signal.attributes.severity) && string(signal.attributes.severity).lowerAscii() in ["critical", "page"] &&
          !(has(signal.attributes.status) && signal.attributes.status == "resolved")
        action: HUMAN_GATE
        priority: P0
        reasons: [CRITICAL_ALERT]

      - id: security
        description: A security alert needs an authority, whatever its severity.
        when: signal.type == "security"
        action: HUMAN_GATE
        case_type: SECURITY_ANOMALY
        authority: true
        priority: P1
        reasons: [SECURITY_ALERT]

    # These run before the pack is activated. One that fails refuses the file.
    fixtures:
      - name: A heartbeat is ignored
        signal: {type: heartbeat}
        expect: {action: IGNORE}
      - name: Information is only kept
        signal: {type: alert, attributes: {severity: info}}
        expect: {action: LOG_ONLY}
      - name: A warning opens a case
        signal: {type: alert, attributes: {severity: warning, status: firing}}
        expect: {action: OPEN_CASE, priority: P2}
      - name: A critical alert goes to a person first
        signal: {type: alert, attributes: {severity: Critical}}
        expect: {action: HUMAN_GATE, priority: P0, reasons: [CRITICAL_ALERT]}
      - name: Its end wakes nobody
        signal: {type: alert, attributes: {severity: critical, status: resolved}}
        expect: {action: LOG_ONLY}
      - name: An alert with no severity is not lost
        signal: {type: alert, subject: "service:search"}
        expect: {action: OPEN_CASE}
      - name: A security alert is never merely logged
        signal: {type: security, attributes: {severity: info}}
        expect: {action: HUMAN_GATE, case_type: SECURITY_ANOMALY}
      - name: A fail-over needs two people
        signal: {attributes: {severity: info}, effects: [{action: fail_over, target: "database:orders"}]}
        expect: {action: OPEN_CASE, risk: R4, people: 2}
