"""The fix that a finding offers, once it is known whether `recipe apply` can help."""

from __future__ import annotations

from dataclasses import replace

from recipe_engine.targets.findings import APPLY, Finding
from recipe_engine.targets.releases import Target
from recipe_engine.targets.tables import table


def offering_apply(finding: Finding) -> Finding:
    return finding if APPLY in finding.fix else replace(finding, fix=APPLY)


def without_apply(finding: Finding, target: Target) -> Finding:
    """A fix is a list of alternatives, joined by semicolons. Those that run `recipe apply` are left out."""
    if APPLY not in finding.fix:
        return finding
    rest = "; ".join(clause for clause in finding.fix.split("; ") if APPLY not in clause)
    manual = table("limits")["manual_fixes"]
    fix = rest or manual.get(finding.group, manual["other"])
    is_later = finding.first_release and target.satisfies(f"<{finding.first_release},!=rtx")
    if finding.is_blocker and is_later:
        fix += f"; or choose --target {finding.first_release}"
    return replace(finding, fix=fix)
