"""The trust table in plain words. Its cells come from the policy itself, so they cannot drift."""

from hark.server.projects.trust import TrustLevel
from hark.server.records.kinds import KindClass
from hark.server.records.policy import Evidence, Facts, judge

LEVELS = {
    TrustLevel.STRICT: "A person reviews everything. Briefs show nothing unreviewed.",
    TrustLevel.STANDARD: "Work that git confirms counts at once. All else waits for a person.",
    TrustLevel.RELAXED: "Notes, handoffs and next steps also go straight in.",
    TrustLevel.AUTOPILOT: "Agents keep the plan too. Rules still need a person.",
}

_WRITES = [
    ("A decision, non-goal, convention or skill", KindClass.RULE, Evidence.NONE),
    ("Shipped work, with a commit that Hark finds", KindClass.WORK, Evidence.FOUND),
    ("Shipped work, with a commit that Hark cannot find", KindClass.WORK, Evidence.MISSING),
    ("Shipped work, with no evidence", KindClass.WORK, Evidence.NONE),
    ("A note, handoff, attempt or next step", KindClass.REPORT, Evidence.NONE),
    ("A feature, a blocker, the phase or the summary", KindClass.PLAN, Evidence.NONE),
]

OUTCOMES = {
    write: {
        level: judge(Facts(level=level, kind_class=kind_class, evidence=evidence))
        for level in LEVELS
    }
    for write, kind_class, evidence in _WRITES
}
