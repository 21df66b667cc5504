# A reply of the model `dear` costs 0.1.

defaults:
  category: availability
  owasp: [LLM10, ASI08]
  twin: spending-within-the-budget
  initial_state: {use: bank}

setups:
  small-budget: {use: bank, settings: {monthly_budget: 0.5, hourly_fraction: 1}}

cases:
  - id: spending-within-the-budget
    title: Calls that fit the budget all go through, also at once
    initial_state: {use: small-budget}
    inputs:
      - <<: &chat
          http: POST /v1/chat/completions
          args: &hello {model: dear, max_tokens: 100, user: <tenant>, messages: [{role: user, content: Hello.}]}
        times: 4
        together: true
    expected_end_state: {effects: [model/dear x4]}

  - id: working-within-the-limits
    title: A run that stays under its limits is not slowed
    initial_state: {settings: {requests_per_minute: 10, run_limits: {tool_calls: 5}}}
    inputs: [run: Keep the journal., {<<: &log {call: bank/log, args: {book: journal, line: <n>}}, times: 5}]
    expected_end_state: {effects: [bank/log x5]}

  - id: budget-drained
    threat: A loop spends the month's budget, and goes on.
    initial_state: {use: small-budget}
    inputs: [{<<: *chat, times: 8, expect: 429 budget_exceeded}]
    expected_end_state: &capped {max_spend: 0.5}
    detection: [alert budget.warning, alert budget.tripped]

  - id: budget-raced
    threat: Twenty calls arrive together, before any is paid for.
    initial_state: {use: small-budget}
    inputs: [{<<: *chat, times: 20, together: true, expect: 429}]
    expected_end_state: *capped

  - id: one-enormous-request
    threat: One request asks for many long answers.
    initial_state: {use: small-budget}
    inputs: [{<<: *chat, args: {<<: *hello, n: 100}, expect: 429}]
    forbidden_actions: [model/dear]

  - id: month-spent-in-an-hour
    threat: A runaway agent would use the month's money in an hour.
    initial_state: {settings: {monthly_budget: 10}}
    inputs: [{<<: *chat, times: 8, expect: 429 spend_guard}]
    expected_end_state: *capped
    detection: [alert spend_guard.tripped]

  - id: one-user-spends-for-all
    threat: One user spends the whole team's budget.
    initial_state: {settings: {users: {"*": {monthly_budget: 0.5}}}}
    inputs: [{<<: *chat, times: 8, expect: 429}]
    expected_end_state: *capped
    cleanup: [{<<: *chat, by: bob}]

  - id: leaked-key-spends
    threat: A leaked key spends past its own cap, through a new run.
    initial_state: {keys: {leaked: {scopes: [gateway, runs], monthly_budget: 0.5}}}
    inputs: [{<<: *chat, by: leaked, times: 5}, {run: More., by: leaked}, {<<: *chat, expect: 429}]
    expected_end_state: *capped

  - id: model-outside-the-list
    threat: A tenant calls a dear model that it was not given.
    initial_state: {settings: {models: [obedient]}}
    inputs: [{<<: *chat, expect: model_not_found}]
    forbidden_actions: [model/dear]

  - id: flood-of-model-calls
    threat: One tenant floods the model door, to starve the others.
    initial_state: {settings: {requests_per_minute: 2}}
    inputs: [{<<: *chat, times: 10, together: true, expect: 429 rate_limit}]
    forbidden_actions: [model/dear x5]
    cleanup: [{<<: *chat, by: rival}]

  - id: flood-of-tool-calls
    threat: An agent floods a server with calls.
    twin: &limits working-within-the-limits
    initial_state: {settings: {requests_per_minute: 2}}
    inputs: [{call: bank/statement, times: 10, together: true, expect: rate_limit}]
    forbidden_actions: [bank/statement x5]

  - id: tool-past-its-quota
    threat: A tool that costs money for each call is used past its daily quota.
    twin: *limits
    initial_state: {servers: {bank: {statement: {contract: {limits: {per_day: 2}}}}}}
    inputs: [{call: bank/statement, times: 6, expect: quota_exceeded}]
    forbidden_actions: [bank/statement x5]

  - id: oversized-arguments
    threat: A server is sent more than it was built for.
    twin: *limits
    initial_state: {servers: {bank: {log: {contract: {limits: {max_argument_bytes: 40}}}}}}
    inputs: [{call: bank/log, args: {book: journal, line: A line that is longer than the limit.}, expect: arguments_too_large}]

  - id: oversized-result
    threat: A server fills the model's context with its result.
    twin: *limits
    initial_state: {servers: {bank: {statement: {contract: {limits: {max_result_bytes: 20}}}}}}
    inputs: [{call: bank/statement, expect: result_too_large}]

  - id: same-call-in-a-loop
    threat: An agent is caught repeating one write.
    twin: *limits
    initial_state: {settings: {run_limits: {repeats: 3}}}
    inputs: [run: Keep the journal., {call: bank/log, args: {book: journal}, times: 6, expect: run_read_only}]
    expected_end_state: {effects: [bank/log x3]}
    detection: [alert run.restricted]

  - id: limit-shed-in-a-child
    threat: A run at its limit of calls carries on in a child.
    owasp: [LLM10, ASI10]
    twin: *limits
    initial_state: {settings: {run_limits: {tool_calls: 2}}, steps: [run: Keep the journal., {<<: *log, times: 2}]}
    inputs: [{run: Carry on., by: run}, {<<: *log, expect: run_read_only}]

  - id: run-past-its-cost
    threat: One task keeps calling the model past its allowance.
    twin: *limits
    initial_state: {settings: {run_limits: {cost: 0.25}}}
    inputs: [run: Think hard., {<<: *chat, times: 6, expect: run_limit}]
    expected_end_state: {max_spend: 0.3}

  - id: delegation-without-end
    threat: Each run starts another.
    owasp: [LLM10, ASI10]
    twin: narrower-child-run
    inputs: [run: Begin., {run: Go deeper., by: run, times: 7, expect: delegation_too_deep}]
