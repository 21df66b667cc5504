"""The policy's reason codes, in words for the person who is asked."""

_WORDS = {
    "approval_required": "Every call of this tool needs a reviewer.",
    "confirmation_required": "Every call of this tool needs its user's confirmation.",
    "irreversible": "It cannot be undone, and the user did not name what it acts on.",
    "unvouched_target": "It names a target that came from neither the user nor a trusted source.",
    "tainted_write": "It changes something, and the agent may have read text that an outsider wrote.",
    "injection_suspected": "The agent has read text that looks like an attempt to give it orders.",
    "data_leak": "It would send closely held data somewhere that is not cleared for it.",
    "run_needs_reviewer": "The run is over one of its limits, so each change needs a reviewer.",
    "human_only": "An administrator has switched to human-only mode, so each change needs a reviewer.",
    "earlier_error": "An earlier call for the same object ended in an error. Check that it had no effect.",
    "confirm_arguments": "The policy wants a person to check these arguments.",
    "tenant_policy": "A rule of your team's own policy asks for a person.",
}


def in_words(code: str, *, has_targets: bool) -> str:
    """A tenant's own rule is known only by its code."""
    if code == "irreversible" and not has_targets:
        return "It cannot be undone."
    return _WORDS.get(code) or f"The policy gives this reason: {code.replace('_', ' ')}."
