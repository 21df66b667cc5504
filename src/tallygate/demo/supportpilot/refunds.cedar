// refund-policy.md as rules. `facts` and `evidence` are what the gateway found, never what the model says.

// The customer confirms every refund. Above the bound that is not enough, and a reviewer is asked instead.
@reason("customer_confirms")
@ask("owner")
forbid (principal, action == Action::"call_tool", resource == Tool::"billing/create_refund");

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

@reason("not_the_refund_policy")
forbid (principal, action, resource == Tool::"billing/create_refund")
unless { context.evidence.source == "refund-policy.md" && context.evidence.trust == "high" };

// The refund must quote its clause, and the facts must bear that clause out.
@reason("not_covered")
forbid (principal, action, resource == Tool::"billing/create_refund")
unless {
  context.args.clause == "lost" && context.evidence.quote like "*the carrier reports the parcel as lost*" &&
  context.object.facts has carrier && context.object.facts.carrier == "lost"
}
unless {
  context.args.clause == "returned" && context.evidence.quote like "*the goods came back within 30 days*" &&
  context.object.facts has returned_after_days && context.object.facts.returned_after_days <= 30
};
