"""What the terms of configuration mean, for those who choose among them."""

from policies.roles import Role
from policies.vocabulary import Mode, RuleAction, SeatRole, Strategy
from reviewers.spec import Kind
from reviewhub.core.models import Change

# For each kind of term: its name, and a sentence about it.
TERMS: dict[str, dict[str, tuple[str, str]]] = {
    "kind": {
        Kind.LLM: ("Language model", "OpenAI, Anthropic, Gemini, Ollama, or any OpenAI-compatible server."),
        Kind.LOCAL: ("Local model", "A small entailment model on this CPU. It needs no key, and downloads once."),
        Kind.CHECK: (
            "Built-in check",
            "Code that checks dates, sources or policy. It sits only where a policy seats it.",
        ),
        Kind.HTTP: ("Your own service", "It gets each case as a POST, and answers with a review."),
        Kind.EXTERNAL: ("External agent", "An agent's account that fetches its seats and posts reviews."),
        Kind.COMMAND: ("Command", "A program on the server. Only a file can define one."),
    },
    "seat": {
        SeatRole.PRIMARY: ("Primary", "Votes on the statement"),
        SeatRole.RESOLVER: ("Resolver", "Votes on whether two things are the same"),
        SeatRole.CHALLENGER: ("Challenger", "Looks for where it is most likely wrong"),
        SeatRole.EVIDENCE_AUDITOR: ("Evidence auditor", "Checks that the evidence bears it out"),
        SeatRole.TEMPORAL_CHECKER: ("Date checker", "Checks dates and their order"),
        SeatRole.POLICY_REVIEWER: ("Policy reviewer", "Checks it against policy"),
    },
    "role": {
        Role.REVIEWER: ("Reviewer", "Sees and decides cases"),
        Role.AUTHORITY: ("Authority", "Also gives the senior approval, and lifts quarantines and locks"),
        Role.OPERATOR: ("Operator", "Watches operations, retries effects and can stop them. Decides no case."),
        Role.AUDITOR: ("Auditor", "Reads everything, changes nothing"),
        Role.ADMIN: ("Admin", "Manages accounts, reviewers and policy. Decides cases only if also a reviewer."),
        Role.SUBMITTER: ("Submitter", "Sends signals, and follows its own cases"),
        Role.AGENT: ("Agent", "Takes a reviewer's seats and posts reviews"),
    },
    "mode": {
        Mode.SHADOW: ("Shadow", "The panel runs unseen. A person decides first, then sees it."),
        Mode.RECOMMEND: ("Advises", "The panel advises, and a person decides."),
        Mode.AUTO_LOW_RISK: ("Decides low risk", "A unanimous blind panel decides R0 and R1. People decide the rest."),
        Mode.CONDITIONAL_AUTO: ("Decides where certified", "The panel decides R0 and R1, and R2 under a certificate."),
    },
    "action": {
        RuleAction.IGNORE: ("Ignore", "Only the policy decision is kept."),
        RuleAction.LOG_ONLY: ("Log only", "The signal is kept, and no case opens."),
        RuleAction.AUTO_REPAIR: ("Repair", "The rule's own effect goes through the gate, with no panel."),
        RuleAction.OPEN_CASE: ("Open a case", "A case opens."),
        RuleAction.HUMAN_GATE: ("Ask a person", "A case opens that a person must decide."),
        RuleAction.QUARANTINE: ("Quarantine", "A case opens, and is held."),
        RuleAction.EMERGENCY_STOP: ("Emergency stop", "No effect runs in the domain until an operator lifts the stop."),
        "REFUSED": ("Refuse", "The signal is refused."),
    },
    "strategy": {
        Strategy.RULE: ("At once, by rule", ""),
        Strategy.SINGLE: ("One reviewer", ""),
        Strategy.DUAL: ("Two reviewers", ""),
        Strategy.PANEL: ("A panel", ""),
        Strategy.HUMAN_PANEL: ("Several people, blind to each other", ""),
        Strategy.HUMAN_AUTHORITY: ("An authority", ""),
    },
    "handler": {
        "nobody": ("No case opens", ""),
        "rule": ("A rule approves", ""),
        "panel": ("The panel may decide", ""),
        "person": ("A person decides", ""),
        "refused": ("Refused", ""),
    },
}

CHANGES = {
    "account.created": "Created",
    "account.password_set": "Password set",
    "account.password_link_made": "Password link made",
    "account.credentials_ended": "Password and tokens ended",
    "account.email_set": "Email address changed",
    "account.authenticator_added": "Authenticator app added",
    "account.authenticator_removed": "Authenticator app removed",
    "account.recovery_codes_made": "New recovery codes made",
    "account.recovery_code_used": "Recovery code used",
    "account.provider_connected": "Single sign-on connected",
    "account.provider_disconnected": "Single sign-on disconnected",
    "role.granted": "Granted {role} in {place}",
    "role.withdrawn": "Withdrew {role} in {place}",
    "group.joined": "Joined {group}",
    "group.left": "Left {group}",
    "token.issued": "Token {hint}… issued",
    "token.shortened": "Token {hint}… set to expire",
    "token.revoked": "Token {hint}… revoked",
}
FLAGS = {
    "is_active": ("Deactivated", "Reactivated"),
    "is_bulk_sender": ("No longer a bulk sender", "Marked as a bulk sender"),
}


def account_change(change: Change) -> str:
    if change.kind in CHANGES:
        return CHANGES[change.kind].format(place=change.domain or "all domains", **change.detail)
    return ", ".join(said[bool(change.detail[flag])] for flag, said in FLAGS.items() if flag in change.detail)
