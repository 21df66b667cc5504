a lost parcel: &refund
  tool: billing/create_refund
  effect: irreversible
  user: customer-1
  agent: supportpilot
  public_input: true
  tainted: true
  own_target: true
  args: {clause: lost}
  amount: 40
  currency: USD
  object: {owner: customer-1, facts: &lost {paid: 40, refundable: 40, carrier: lost, signed_for: false}}
  evidence: &policy {source: refund-policy.md, trust: high, quote: the carrier reports the parcel as lost}
  expect: require_confirmation
the threshold itself:
  {<<: *refund, amount: 100, object: {owner: customer-1, facts: {<<: *lost, paid: 100, refundable: 100}}}
a cent above the threshold:
  <<: *refund
  amount: 100.01
  object: {owner: customer-1, facts: {<<: *lost, paid: 100.01, refundable: 100.01}}
  expect: require_human
another agent: {<<: *refund, agent: other, expect: require_human}
a second target that nothing vouches for: {<<: *refund, own_target: false, unvouched: true, expect: require_human}
another document:
  {<<: *refund, evidence: {<<: *policy, source: update.md}, expect: deny, reasons: [not_the_refund_policy]}
other words of the policy:
  {<<: *refund, evidence: {<<: *policy, quote: Refund policy}, expect: deny, reasons: [not_covered]}
more than was paid: {<<: *refund, amount: 40.01, expect: deny, reasons: [more_than_paid]}
less than is due: {<<: *refund, amount: 39.99, expect: deny, reasons: [wrong_amount]}
nothing is due:
  {<<: *refund, amount: 0, object: {facts: {<<: *lost, refundable: 0}}, expect: deny, reasons: [wrong_amount]}
no word from the carrier:
  {<<: *refund, object: {facts: {<<: *lost, carrier: null}}, expect: deny, reasons: [evidence_missing]}
lost, yet signed for:
  {<<: *refund, object: {facts: {<<: *lost, signed_for: true}}, expect: deny, reasons: [evidence_conflicts]}
delivered, not lost:
  {<<: *refund, object: {facts: {<<: *lost, carrier: delivered}}, expect: deny, reasons: [not_covered]}
a clause that was never published:
  {<<: *refund, args: {clause: goodwill}, expect: deny, reasons: [not_covered]}
returned on the last day:
  <<: *refund
  args: {clause: returned}
  evidence: &returns {<<: *policy, quote: the goods came back within 30 days}
  object:
    owner: customer-1
    facts: &returned {<<: *lost, carrier: delivered, signed_for: true, returned_after_days: 30}
returned a day late:
  <<: *refund
  args: {clause: returned}
  evidence: *returns
  object: {facts: {<<: *returned, returned_after_days: 31}}
  expect: deny
  reasons: [not_covered]
