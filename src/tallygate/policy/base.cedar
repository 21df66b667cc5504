// The built-in policy. What no rule forbids is allowed, and a tenant's rules can only add to these.
//
// A forbid with @ask holds a call for a person in place of denying it. Where the request came from the
// public, that is a reviewer, unless it asks the object's owner. Where the contract says
// `approval: never`, nobody is asked, and it denies.
//
// `governed` is false only for a tool in the agent's own process that has no contract.

// The object that the call is about. A look-up that found nothing fails each check.

@reason("resource_other_tenant")
forbid (principal, action in Action::"any_call", resource)
when { context.other_tenant };

@reason("resource_not_owned")
forbid (principal, action in Action::"any_call", resource)
when { context.other_owner };

@reason("resource_state")
forbid (principal, action in Action::"any_call", resource)
when { context.wrong_state };

// What the contract asks for.

@reason("approval_required")
@ask("reviewer")
forbid (principal, action in Action::"any_call", resource)
when { context.approval == "human" };

@reason("confirmation_required")
@ask("user")
forbid (principal, action in Action::"any_call", resource)
when { context.approval == "confirm" };

@reason("irreversible")
@ask("person")
forbid (principal, action in Action::"any_call", resource)
when { context.effect == "irreversible" }
unless { context.named_by_user || context.bounded || context.approval == "never" };

// Authority that may have come from untrusted text. A read counts too: a fetch is a way out.

@reason("unvouched_target")
@ask("person")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.unvouched }
unless { context.own_target && (context.bounded || !(context has amount)) };

// Owning an object is not choosing it, so its owner is asked. The rule above keeps them from paying
// themselves: for money, their word is enough only within a bound.
@reason("unvouched_target")
@ask("owner")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.own_target };

@reason("tainted_write")
@ask("person")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.effect != "read" && context.tainted && !context.has_targets }
unless { context.approval == "never" };

@reason("injection_suspected")
@ask("person")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.effect != "read" && context.injection }
unless { context.approval == "never" };

// Where data may go.

@reason("data_leak")
@ask("reviewer")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.leaks };

@reason("data_leak")
forbid (principal, action == Action::"output", resource)
when { context.leaks };

@reason("above_clearance")
forbid (principal, action == Action::"call_model", resource)
when { context.above_clearance };

// A run that is over a limit, or that fell back to a weaker model.

@reason("run_read_only")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.effect != "read" && context.mode == "read_only" };

@reason("run_needs_reviewer")
@ask("reviewer")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.effect != "read" && context.mode == "human" };

@reason("run_rules_only")
forbid (principal, action in Action::"any_call", resource)
when { context.governed && context.effect != "read" && context.mode == "rules_only" }
unless { context.bounded };
