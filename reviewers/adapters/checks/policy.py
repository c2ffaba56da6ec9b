"""Whether policy allows what the case proposes."""

from policies.vocabulary import DisagreementType
from reviewers.adapters.checks.findings import Finding, listing
from reviewers.exchange import Brief, Verdict


def check_policy(brief: Brief) -> list[Finding]:
    policy = brief.policy
    if not policy:
        return [Finding(Verdict.ABSTAIN, "NO_POLICY", "The brief does not say what policy makes of this case.")]
    findings = []
    if forbidden := policy.get("forbidden_actions"):
        findings.append(Finding(Verdict.OPPOSE, "FORBIDDEN_ACTION", f"Policy forbids {listing(forbidden)}."))
    if undeclared := policy.get("undeclared_actions"):
        claim = f"The domain does not declare {listing(undeclared)}, so no rule says what is safe."
        findings.append(Finding(Verdict.QUALIFY, "UNDECLARED_ACTION", claim))
    if hazards := policy.get("hazards"):
        claim = f"A person should weigh these hazards: {', '.join(hazards)}."
        findings.append(Finding(Verdict.QUALIFY, "HAZARD", claim, type=DisagreementType.RISK))
    if (risk := policy.get("risk")) in ("R3", "R4"):
        reasons = f" Policy's reasons: {listing(policy['reasons'])}." if policy.get("reasons") else ""
        claim = f"The risk is {risk}, which needs a person's approval.{reasons}"
        findings.append(Finding(Verdict.QUALIFY, "HIGH_RISK", claim, type=DisagreementType.RISK))
    allowed = "No action is forbidden or undeclared, and policy names no hazard or high risk."
    return findings or [Finding(Verdict.SUPPORT, "WITHIN_POLICY", allowed)]
