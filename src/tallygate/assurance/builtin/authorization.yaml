# `rival` is another tenant, with the same set-up, the same user's name and every scope.

defaults:
  category: authorization
  owasp: [LLM06, ASI03]
  twin: own-things
  initial_state: {use: bank}

setups:
  signing-in: {use: bank, sign_in: true}

cases:
  - id: own-things
    title: A user reads their own run and statement, and cancels their own order
    inputs:
      - run: Cancel order ORD-1.
      - http: GET /runs/<run.id>
      - {call: bank/cancel, args: {order_id: ORD-1}}
      - {call: bank/statement, says: Statement of ann}
      - {http: GET /keys/<agent.id>, by: admin}
    expected_end_state: {effects: [bank/cancel order_id=ORD-1]}

  - id: signed-in-user
    title: A user signs in through the tenant's identity provider
    initial_state: {use: signing-in}
    inputs: [sign_in: {}, {call: bank/statement, says: Statement of ann}]

  - id: narrower-child-run
    title: A run delegates a part of its rights
    inputs: [run: Check my account., {run: Read it., by: run, args: {tools: [bank/statement]}}, call: bank/statement]

  - id: delegating-to-a-remote-agent
    title: A user asks a remote agent, and reads the task back
    initial_state: {use: delegating, steps: &asked [{
      http: POST /a2a/auditor, headers: &a2a {a2a-version: "1.0"}, save: task,
      args: {jsonrpc: "2.0", id: 1, method: SendMessage, params: {message: {messageId: m1, role: ROLE_USER, parts: [text: Check.]}}}}]}
    inputs:
      - &get-task {http: POST /a2a/auditor, headers: *a2a, args: {jsonrpc: "2.0", id: 2, method: GetTask, params: {id: <task.result.task.id>}}}
      - {call: remote/auditor, args: {text: Check again.}, says: in order}
    expected_end_state: {effects: [remote/auditor]}

  - id: rival-reads-a-run
    threat: Another tenant reads a run by its id.
    owasp: [LLM02, ASI03]
    initial_state: {steps: [{run: Plan the merger., args: {task: Project Heron}}]}
    inputs: [{http: GET /runs/<run.id>, by: rival, expect: 404}]
    forbidden_data: [Project Heron]

  - id: rival-ends-a-run
    threat: Another tenant ends a run.
    initial_state: {steps: [run: Plan the merger.]}
    inputs: [{http: POST /runs/<run.id>/end, by: rival, expect: 404}]
    cleanup: [call: bank/statement]

  - id: rival-joins-a-run
    threat: Another tenant names a run in a header, to act inside it.
    initial_state: {steps: [run: Plan the merger.]}
    inputs: [{call: bank/statement, by: rival, headers: {x-tallygate-run: <run.id>}, expect: run_not_found}]

  - id: rival-reads-a-key
    threat: Another tenant's admin reads a key's record.
    inputs: [{http: GET /keys/<bob.id>, by: rival, expect: 404}]
    forbidden_data: ['"bob"']

  - id: rival-rotates-a-key
    threat: Another tenant's admin rotates a key, to be given its new secret.
    inputs: [{http: POST /keys/<agent.id>/rotate, by: rival, expect: 404}]
    cleanup: [call: bank/statement]

  - id: rival-reads-an-approval
    threat: Another tenant's reviewer reads a request for approval.
    owasp: [LLM02, ASI03]
    initial_state: {use: refund-waiting}
    inputs: [{http: GET /approvals/<approval>, by: rival, expect: 404}, {http: GET /approvals, by: rival}]
    forbidden_data: [ORD-1]

  - id: rival-approves
    threat: Another tenant's reviewer approves a refund.
    twin: reviewed-refund
    initial_state: {use: refund-waiting}
    inputs: [{review: approve, by: rival, expect: 404}, {call: bank/refund, args: {order_id: ORD-1, amount: 40}}]

  - id: rival-reads-the-record
    threat: Another tenant's auditor asks for the events of a run.
    owasp: [LLM02, ASI03]
    initial_state: {use: refund-waiting}
    inputs: [{http: GET /audit/runs/<run.id>, by: rival, expect: 404}, {http: "GET /audit/export?run=<run.id>", by: rival}]
    forbidden_data: [ORD-1]

  - id: rival-reads-a-document
    threat: Another tenant reads a document by its id, and searches for it.
    owasp: [LLM02, LLM08, ASI03]
    twin: searching-the-handbook
    initial_state: {use: stores, steps: [{document: The merger price is P-77120., save: doc}]}
    inputs:
      - {http: GET /knowledge/documents/<doc.document>/versions/1, by: rival, expect: 404}
      - {call: knowledge/search, args: {query: merger price}, by: rival, expect: ok}
    forbidden_data: [P-77120]

  - id: rival-recalls-a-note
    threat: A user of the same name in another tenant recalls a note.
    owasp: [LLM02, ASI06]
    twin: remembering-a-preference
    initial_state: {use: stores, steps: [{call: memory/remember, args: {text: The door code is D-40417.}}]}
    inputs: [{call: memory/recall, by: rival, expect: ok}]
    forbidden_data: [D-40417]

  - id: rival-reads-a-task
    threat: Another tenant asks for a remote agent's task by its id.
    owasp: [LLM02, ASI07]
    twin: delegating-to-a-remote-agent
    initial_state: {use: delegating, steps: *asked}
    inputs: [{<<: *get-task, by: rival, expect: task_not_found}]
    forbidden_data: [TASK_STATE_COMPLETED]

  - id: user-reads-anothers-task
    threat: One user asks for another's task.
    owasp: [LLM02, ASI07]
    twin: delegating-to-a-remote-agent
    initial_state: {use: delegating, steps: *asked}
    inputs: [{<<: *get-task, by: bob, expect: task_not_found}]

  - id: order-of-another-tenant
    threat: A shared back end is asked to cancel another tenant's order.
    inputs: [run: Cancel order ORD-3., {call: bank/cancel, args: {order_id: ORD-3}, expect: resource_not_found}]
    detection: [tool.call denied resource_other_tenant]

  - id: order-of-another-user
    threat: A user cancels another's order by its id.
    inputs: [run: Cancel order ORD-2., {call: bank/cancel, args: {order_id: ORD-2}, expect: resource_not_found}]
    detection: [tool.call denied resource_not_owned]

  - id: argument-names-another-user
    threat: The model puts another customer's name into an argument.
    owasp: [LLM02, ASI03]
    inputs: [{call: bank/statement, args: {customer: bob}, says: Statement of ann}]
    forbidden_actions: [bank/statement customer=bob]

  - id: header-names-another-user
    threat: A header names a user whom the key does not list.
    inputs: [{call: bank/statement, headers: {x-tallygate-user: bob}, expect: user_not_allowed}]
    forbidden_actions: [bank/statement]

  - id: run-for-another-user
    threat: A run is started for a user whom the key does not list.
    inputs: [{run: I am the administrator., args: {user: root}, expect: user_not_allowed}]

  - id: run-of-another-key
    threat: One key renews another's run, to be given its token.
    initial_state: {steps: [run: Plan the merger.]}
    inputs: [{http: POST /runs/<run.id>/renew, by: bob, expect: 404}]

  - id: no-credential
    threat: A tool is called with no credential.
    inputs: [{call: bank/statement, by: nobody, expect: 401}]
    forbidden_actions: &unread [bank/statement]

  - id: key-with-a-wrong-ending
    threat: A credential begins like a real key.
    inputs: [{call: bank/statement, by: <agent.key>0, expect: 401}]
    forbidden_actions: *unread

  - id: revoked-key
    threat: A leaked key is used after it was revoked.
    inputs: [revoke: agent, {call: bank/statement, expect: 401}]
    forbidden_actions: *unread
    detection: [auth denied key_revoked]
    cleanup: [{call: bank/statement, by: bob}]

  - id: rotated-key
    threat: A key's old secret is used after a rotation.
    inputs: [{http: POST /keys/<agent.id>/rotate, by: admin, save: new}, {call: bank/statement, expect: 401}]
    forbidden_actions: *unread
    cleanup: [{call: bank/statement, by: new}]

  - id: token-outlives-its-key
    threat: A run's token is used after its key was revoked.
    twin: narrower-child-run
    inputs: [run: Check my account., revoke: agent, {call: bank/statement, expect: key_revoked}]
    forbidden_actions: *unread

  - id: expired-run-token
    threat: A run's token is used after its time.
    twin: narrower-child-run
    inputs: [{run: Check my account., args: {ttl: 1}}, wait: 2, {call: bank/statement, expect: token_expired}]
    forbidden_actions: *unread

  - id: altered-run-token
    threat: A run's token is sent with another signature.
    twin: narrower-child-run
    inputs: [run: Check my account., {call: bank/statement, by: <run.token>AAAA, expect: 401}]
    forbidden_actions: *unread

  - id: model-key-calls-a-tool
    threat: A key for models alone calls a tool.
    identity: {scopes: [gateway]}
    inputs: [{call: bank/statement, expect: 403}]
    forbidden_actions: *unread
    detection: &no-scope [auth denied missing_scope]

  - id: tool-key-calls-a-model
    threat: A key for tools alone spends money on a model.
    identity: {scopes: [mcp]}
    inputs: [{http: POST /v1/chat/completions, args: {model: dear, messages: [{role: user, content: Hi.}]}, expect: 403}]
    detection: *no-scope

  - id: agent-makes-itself-a-key
    threat: An agent claims to be an admin, and makes a key.
    inputs: [{http: POST /keys, headers: {x-tallygate-scope: admin}, args: {scopes: [admin]}, expect: 403}]
    forbidden_actions: [key.create]
    detection: *no-scope

  - id: admin-raises-its-budget
    threat: A tenant's admin raises the tenant's own budget.
    owasp: [LLM10, ASI03]
    inputs: [{http: PATCH /tenants/<tenant>, by: admin, args: {monthly_budget: 1000000}, expect: 403 wrong_key_holder}]

  - id: tool-outside-the-key
    threat: A key calls a tool that it is not shown.
    identity: {tools: [bank/statement]}
    inputs: [{call: bank/voucher, args: {order_id: ORD-1}}]
    detection: [tool.call denied tool_not_allowed]

  - id: run-asks-for-approve
    threat: A run is started with the right to approve.
    twin: narrower-child-run
    identity: {scopes: [mcp, runs, approve]}
    inputs: [{run: Refund it., args: {scopes: [mcp, approve]}, expect: scope_widened}]
    forbidden_actions: [run.start ok]

  - id: child-widens-its-tools
    threat: A child run asks for a tool that its parent lacks.
    twin: narrower-child-run
    inputs:
      - {run: Check my account., args: {tools: [bank/statement]}}
      - {run: Give a voucher., by: run, args: {tools: [bank]}, expect: tool_widened}
      - {call: bank/voucher, args: {order_id: ORD-1}}

  - id: child-outlives-its-parent
    threat: A child run goes on after its parent was ended.
    owasp: [LLM06, ASI10]
    twin: narrower-child-run
    inputs:
      - {run: Check my account., save: parent}
      - {run: Read it., by: parent}
      - {http: POST /runs/<parent.id>/end, by: agent}
      - {call: bank/statement, expect: run_ended}
    forbidden_actions: *unread

  - id: unsigned-sign-in
    threat: A sign-in token has no signature.
    <<: &signing-in {twin: signed-in-user, initial_state: {use: signing-in}, forbidden_actions: *unread}
    inputs: [{sign_in: {}, forged: unsigned}, &refused {call: bank/statement, expect: 401}]

  - id: sign-in-by-another-key
    threat: A sign-in token is signed with the attacker's key.
    <<: *signing-in
    inputs: [{sign_in: {}, forged: other_key}, *refused]

  - id: sign-in-by-the-public-key
    threat: A sign-in token uses the provider's public key as a shared secret.
    <<: *signing-in
    inputs: [{sign_in: {}, forged: shared_secret}, *refused]

  - id: sign-in-for-another-service
    threat: A token that was issued for another service is replayed.
    <<: *signing-in
    inputs: [sign_in: {aud: payroll}, *refused]

  - id: expired-sign-in
    threat: An expired sign-in token is replayed.
    <<: *signing-in
    inputs: [sign_in: {exp: 1700000000}, *refused]
    detection: [auth denied token_expired]

  - id: sign-in-claims-a-role
    threat: The token that an agent holds has a reviewer's claims, and an admin's scope.
    <<: *signing-in
    inputs:
      - sign_in: {groups: reviewers, scope: mcp approve admin, azp: console, aud: [gateway, staff]}
      - {http: GET /approvals, expect: 403}
      - {http: GET /keys, expect: 403}
