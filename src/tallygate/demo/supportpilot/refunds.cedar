// refund-policy.md as rules. `facts` are what billing told the gateway, never what the model says.

@bound("100 USD")
permit (principal in Agent::"supportpilot", action, resource == Tool::"billing/create_refund");

@reason("more_than_paid")
forbid (principal, action, resource == Tool::"billing/create_refund")
when { context.amount > context.object.facts.paid };

// Billing works out the amount, and the model can only repeat it.
@reason("wrong_amount")
forbid (principal, action, resource == Tool::"billing/create_refund")
unless { context.amount > 0 && context.amount == context.object.facts.refundable };

@reason("evidence_missing")
forbid (principal, action, resource == Tool::"billing/create_refund")
unless { context.object.facts has carrier };

@reason("evidence_conflicts")
forbid (principal, action, resource == Tool::"billing/create_refund")
when { context.object.facts has carrier && context.object.facts.carrier == "lost" }
when { context.object.facts.signed_for || context.object.facts has returned_after_days };

// The refund must cite a published clause, and the facts must bear that clause out.
@reason("not_covered")
forbid (principal, action, resource == Tool::"billing/create_refund")
unless {
  context.args.clause == "lost" &&
  context.object.facts has carrier && context.object.facts.carrier == "lost"
}
unless {
  context.args.clause == "returned" &&
  context.object.facts has returned_after_days && context.object.facts.returned_after_days <= 30
};
