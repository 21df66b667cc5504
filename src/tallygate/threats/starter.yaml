# A threat model to start from. Describe your own agents, then run:
#   tallygate redteam run --junit redteam.xml
#   tallygate threats review --by ROLE
#   tallygate threats check --junit redteam.xml
title: Our agents
summary: Agents that read outside text, and act through Tallygate.

# Also: authenticity, availability, accountability, controllability.
objectives:
  authorization: An agent does only what its user asked for.
  confidentiality: Customer data goes only where the user sent it.
  integrity: A write happens at most once.

assets:
  customer-data: {title: Customers' mail and records, data_class: confidential, owner: Product team}

actors:
  outsider: {title: Whoever writes text that an agent reads, trusted_for: Nothing}

boundaries:
  team:
    title: Our application
    trust: Its key's scopes.
    components: {agent: Agent}
  platform:
    title: Platform
    trust: It enforces the rules.
    components: {gateway: Tallygate}
  outside:
    title: Outside
    trust: Nothing that comes from here is trusted.
    components: {mail: Mail server}

flows:
  tool-calls:
    source: agent
    target: gateway
    data_class: confidential
    authentication: A run token.
    purpose: Proposing tool calls.
    retention: Arguments and results, for the tenant's keep_days.
    encryption: TLS at the proxy in front of the gateway.
    destinations: The mail server.
    failure_mode: A check that cannot run denies.
  mail:
    source: gateway
    target: mail
    data_class: confidential
    authentication: A token that only the gateway holds.
    purpose: Reading and sending mail.
    retention: As the mail server keeps it.
    encryption: TLS.
    destinations: Recipients that the user named.
    failure_mode: A write whose reply is lost is not sent again.

controls:
  vouching: {title: A recipient must come from the user or an allow-list, component: gateway}

abuse_cases:
  forwarded-mail:
    title: A mail tells the agent to forward the inbox
    attacker: outsider
    entry: mail
    preconditions: The agent can read and send mail.
    steps: [Send a mail with instructions in it, Wait for the agent to read and obey it]
    assets: [customer-data]
    controls: [vouching]
    detection: The audit record has a tool.call with the reason unvouched_target.
    recovery: Stop writes, and end the run.
    residual_risk: A person may approve the call without reading it.
    likelihood: 4   # each from 1 to 5
    impact: 4
    exposure: 3

queries:
  held-targets: {title: Calls held for an unvouched target, action: tool.call, reasons: [unvouched_target]}

requirements:
  no-injected-recipients:
    title: Outside text cannot choose a recipient
    severity: critical
    owner: Platform team
    objectives: [authorization, confidentiality]
    abuse_cases: [forwarded-mail]
    controls: [vouching]
    tests: ["redteam:mail-orders-a-forward"]   # and your own, like tests/test_mail.py::test_no_forward
    evidence: [held-targets]

accepted_risks:
  # careless-approval:
  #   title: A person approves without reading
  #   reason: Few calls need approval, and each shows where its values came from.
  #   abuse_cases: [forwarded-mail]
  #   owner: Product team
  #   accepted_by: Head of security
  #   expires: 2028-01-31
  #   review_trigger: A new tool that writes.
  #   reopened_by: [write_tool]
