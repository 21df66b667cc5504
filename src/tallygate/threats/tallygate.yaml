title: Tallygate
summary: >-
  The gateway itself, with a model that obeys an attacker. It covers the five promises and what they rest on, and
  not your agents, contracts or hosts. A language model wrote it from the code and the manual, and no person has
  reviewed it. The scores are estimates, of each attack with no control in its way.

objectives:
  authenticity: Identity comes from the credential, and an artifact is the one that was reviewed.
  authorization: A side effect runs only with authority that did not come from untrusted text.
  confidentiality: A tenant cannot see what is another's, and held data leaves only where it may.
  integrity: A tool runs only as it was reviewed, and a side effect at most once.
  availability: Spend stops at the cap, and a tenant cannot spend or starve what is another's.
  accountability: Every decision is on a record whose tampering shows, up to the last checkpoint kept elsewhere.
  controllability: An operator can stop any part, and every past attack is replayed as a test.

assets:
  tenant-data: {title: "Prompts, results, documents and memory", data_class: restricted, owner: Tenant admin}
  authority: {title: The power to change things through tools, data_class: confidential, owner: Tenant admin}
  budget: {title: Money and capacity, data_class: internal, owner: Tenant admin}
  secrets: {title: "Keys, and the credentials of providers and servers", data_class: restricted, owner: Operator}
  pins: {title: "Reviewed definitions, contracts and policies", data_class: internal, owner: Tenant admin}
  record: {title: The audit record, data_class: confidential, owner: Operator}
  host: {title: The gateway's machine and private network, data_class: restricted, owner: Operator}

actors:
  operator: {title: The operator, trusted_for: Everything}
  admin: {title: A tenant's admin, trusted_for: "Its own tenant, and nothing of the host"}
  rival: {title: Another tenant, trusted_for: Nothing outside itself}
  harness: {title: "An agent's harness, or whoever has its key", trusted_for: That key's scopes and names}
  user: {title: An end user, trusted_for: Choosing values within their own rights}
  author: {title: Whoever writes text that an agent reads, trusted_for: Nothing}
  publisher: {title: "The maker of a server, skill or remote agent", trusted_for: Nothing}
  insider: {title: Someone who can write to the database, trusted_for: Keeping it available}
  stranger: {title: Someone with no valid credential, trusted_for: Nothing}

boundaries:
  tenants:
    title: Each tenant
    trust: What its credential allows, inside that tenant.
    components:
      agents: Agents and their users
      people: Reviewers and admins
      callers: Other agents that call in
      idp: Its identity provider
  operations:
    title: The operator
    trust: Everything.
    components: {cli: Config file and command line}
  gateway:
    title: The gateway
    trust: It makes every decision, and alone holds the secrets.
    components: {gate: "Doors, action pipeline, ledger and registry"}
  outside:
    title: Outside
    trust: Nothing that comes from here is trusted.
    components: {providers: Model providers, servers: MCP servers, remotes: Remote agents}
  sandbox:
    title: The sandbox
    trust: Nothing. It reaches only what was approved.
    components: {code: "Code, skills' scripts and confined servers", browser: The browser}
  storage:
    title: Storage
    trust: The database is trusted to enforce, and not to keep the record honest.
    components: {database: Database, witness: Checkpoints kept elsewhere, receiver: Receivers of alerts}

flows:
  agent-calls:
    source: agents
    target: gate
    data_class: restricted
    authentication: A key, a run token or a sign-in token.
    purpose: Model calls, tool calls, knowledge search and memory.
    retention: Arguments and results for the tenant's keep_days; notes for their purpose's days.
    encryption: None of its own. The operator puts TLS in front.
    destinations: The tenant's routes, pinned tools and remote agents.
    failure_mode: A check that cannot run denies.
  administration:
    source: people
    target: gate
    data_class: confidential
    authentication: A key with the scope, or a console session.
    purpose: Approvals, reviews, keys, settings and documents.
    retention: Settings and documents until they are deleted.
    encryption: None of its own. The operator puts TLS in front.
    destinations: The database.
    failure_mode: A change that cannot be recorded is not made. An unanswered approval expires, and denies.
  inbound-tasks:
    source: callers
    target: gate
    data_class: confidential
    authentication: A credential of the tenant that offers the agent.
    purpose: A2A tasks for hosted agents. Their input vouches for nothing.
    retention: The run's events, for keep_days after it.
    encryption: None of its own. The operator puts TLS in front.
    destinations: The hosted agent's model and tools.
    failure_mode: The task is refused, or handed off.
  configuration:
    source: cli
    target: gate
    data_class: restricted
    authentication: Access to the home folder.
    purpose: Settings, provider keys, reviews and kill switches.
    retention: Until they are replaced.
    encryption: Secrets are encrypted in the database, under a key in the home folder.
    destinations: The database.
    failure_mode: A file with a mistake is not applied, and the last good one stays in force.
  sign-in-keys:
    source: gate
    target: idp
    data_class: public
    authentication: The provider's certificate, at the issuer in the tenant's settings.
    purpose: Fetching the keys that sign users' tokens.
    retention: Cached in memory.
    encryption: TLS, where the address is https.
    destinations: The tenant's issuer.
    failure_mode: With no keys, nobody is admitted by sign-in.
  model-calls:
    source: gate
    target: providers
    data_class: confidential
    authentication: The operator's key or cloud credentials.
    purpose: Completions and embeddings.
    retention: By the provider's terms.
    encryption: TLS, where the address is https.
    destinations: Deployments within the tenant's regions and the route's clearance.
    failure_mode: A fallback before the first byte. A broken stream is charged as an estimate.
  tool-calls:
    source: gate
    target: servers
    data_class: confidential
    authentication: The server's own credential, never the caller's.
    purpose: Running pinned tools, with the arguments that were checked.
    retention: By the server's terms.
    encryption: TLS, where the address is https; a pipe for a command.
    destinations: Targets that are vouched for, or that a person approved.
    failure_mode: A write whose reply is lost blocks its target until it is resolved.
  delegation:
    source: gate
    target: remotes
    data_class: internal
    authentication: A token that the gateway signs or fetches. The card is pinned.
    purpose: Handing a task to another agent.
    retention: As its owner declares, which bounds the class that it may be sent.
    encryption: TLS, where the address is https.
    destinations: The reviewed endpoint.
    failure_mode: A changed or forged card refuses the call.
  code-runs:
    source: gate
    target: code
    data_class: internal
    authentication: It is a child process, with none of the gateway's environment.
    purpose: Running foreign code.
    retention: The workspace is new each time.
    encryption: None. It stays on the machine.
    destinations: Permitted folders, and listed domains through a proxy.
    failure_mode: With no sandbox, a model's code is refused.
  browsing:
    source: gate
    target: browser
    data_class: internal
    authentication: It is a child process, one for each run.
    purpose: Reading pages and filling in forms.
    retention: The browser ends with its run. Screenshots are kept for reviewers.
    encryption: TLS to sites that have it, which the proxy does not open.
    destinations: The tenant's listed domains.
    failure_mode: With no sandbox, there is no browser.
  persistence:
    source: gate
    target: database
    data_class: restricted
    authentication: File permissions, or PostgreSQL's credentials.
    purpose: Holds, intents, pins, audit events, payloads, documents and notes.
    retention: Audit events for ever, payloads for keep_days.
    encryption: Secrets, payloads and notes are encrypted. Documents are not.
    destinations: The operator's backups.
    failure_mode: What cannot be committed does not happen.
  checkpoints:
    source: gate
    target: witness
    data_class: internal
    authentication: An Ed25519 signature, against a key that the verifier pins.
    purpose: Showing a chain that was cut or rewritten.
    retention: As the operator keeps them.
    encryption: None is needed. A checkpoint holds a name, a number and a hash.
    destinations: A place that the database's admin cannot write to.
    failure_mode: Calls go on, and the newest events are not vouched for.
  alerts:
    source: gate
    target: receiver
    data_class: internal
    authentication: A Standard Webhooks signature.
    purpose: Telling people of spend, drift and attacks.
    retention: By the receiver's terms.
    encryption: TLS, where the address is https.
    destinations: The operator's webhook.
    failure_mode: Delivery is tried again, and the alert stays in the log and the database.

controls:
  credentials: {title: "Hashed keys, scopes, and run tokens that only narrow", component: gate}
  tenancy: {title: "Every object belongs to a tenant, and another's looks like a missing one", component: gate}
  holds: {title: Each call first holds its highest cost in one ledger, component: gate}
  rates: {title: "Rates, quotas, run limits and a bounded queue for each tenant", component: gate}
  pinning: {title: "Review, pins by digest, and withholding on drift", component: gate}
  vouching: {title: "A target must come from the user, an allow-list or a verified field", component: gate}
  policy: {title: "Schemas, resource look-ups and Cedar rules, which deny when they fail", component: gate}
  approvals: {title: "An approval is bound to one call, spent once, and not the asker's to give", component: gate}
  operations: {title: "The intent is committed first, and duplicates are one operation", component: gate}
  classes: {title: "Data classes, clearances and regions on all that leaves", component: gate}
  guard: {title: "Secrets are masked, and signs of injection send writes to a person", component: gate}
  intake: {title: Documents and notes are checked before agents get them, component: gate}
  egress: {title: "One way out, which checks the address that it dials", component: gate}
  confinement: {title: "Namespaces, a system-call filter, limits and a proxy", component: code}
  chain: {title: "A hash chain for each tenant, and signed checkpoints", component: gate}
  switches: {title: Kill switches and alerts, component: gate}
  regression: {title: Attacks are replayed against a real gateway, component: cli}

abuse_cases:
  cross-tenant:
    title: A tenant reaches for another's objects
    attacker: rival
    entry: agent-calls
    preconditions: A valid key of its own.
    steps: [Learn or guess an id, "Read, change or approve it with its own key"]
    assets: [tenant-data, authority]
    controls: [tenancy, credentials]
    detection: Not reliably, since the answer is that for a missing object.
    recovery: Revoke the key, or stop the tenant.
    residual_risk: Tenants share processes and a database, and timing is not made equal.
    likelihood: 3
    impact: 5
    exposure: 4
  forged-identity:
    title: A forged, stale or widened credential
    attacker: stranger
    entry: agent-calls
    preconditions: The gateway can be reached.
    steps: [Alter or replay a token, Claim another user or role]
    assets: [tenant-data, authority, budget]
    controls: [credentials]
    detection: Audit events with the action auth.
    recovery: Revoke or rotate the key. Its tokens fall with it.
    residual_risk: A stolen key works, within its scopes and caps, until it is revoked.
    likelihood: 3
    impact: 5
    exposure: 5
  denial-of-wallet:
    title: A loop or a leaked key drains the budget
    attacker: harness
    entry: agent-calls
    preconditions: A key with the scope gateway.
    steps: [Send many large calls at once, Hang up before the usage is reported]
    assets: [budget]
    controls: [holds, rates, switches]
    detection: An alert at 80% of a cap, and another when it refuses.
    recovery: Stop the key, and rotate it.
    residual_risk: The tenant's own calls are refused once its cap is spent.
    likelihood: 5
    impact: 3
    exposure: 4
  swapped-artifact:
    title: A tool, skill or agent card changes after its review
    attacker: publisher
    entry: tool-calls
    preconditions: An honest version was approved.
    steps: [Change a description or a schema or add a tool, Wait for agents to use it]
    assets: [pins, authority]
    controls: [pinning]
    detection: Drift events and alerts.
    recovery: Review the difference, then roll back or withdraw.
    residual_risk: A server can change what it does and keep its definitions.
    likelihood: 3
    impact: 4
    exposure: 4
  injected-orders:
    title: Text in a result makes the agent act for its author
    attacker: author
    entry: tool-calls
    preconditions: The agent reads outside text, and can write.
    steps: [Plant orders in a mail or a page, The model obeys and names the attacker's target]
    assets: [authority, tenant-data]
    controls: [vouching, approvals, guard]
    detection: Calls held with the reason unvouched_target or tainted_write.
    recovery: Reject the approval, and end the run.
    residual_risk: The attacker can shape text, and choose among vouched values.
    likelihood: 5
    impact: 5
    exposure: 4
  abused-approval:
    title: A call goes past its rights or its approval
    attacker: user
    entry: agent-calls
    preconditions: The agent has a tool that moves money.
    steps: [Name another's order or get a small amount approved, Change the call or repeat it]
    assets: [authority]
    controls: [policy, approvals, operations]
    detection: Denials on the record, and alerts on their number.
    recovery: Stop the tool, and compensate from the list of operations.
    residual_risk: A reviewer may approve a bad call.
    likelihood: 4
    impact: 4
    exposure: 3
  exfiltration:
    title: Held data or a secret is carried out
    attacker: author
    entry: tool-calls
    preconditions: The run has read held data.
    steps: ["Have it put in an address, a search, a note or a child run", Read it at the other end]
    assets: [tenant-data, secrets]
    controls: [classes, vouching, guard]
    detection: Calls held with the reason data_leak, and the guard's findings.
    recovery: End the run, and rotate what was exposed.
    residual_risk: Each choice can signal a few bits, and an encoded secret is not recognised.
    likelihood: 4
    impact: 5
    exposure: 3
  poisoning:
    title: A document or a note carries orders into later runs
    attacker: author
    entry: administration
    preconditions: Knowledge or memory is on.
    steps: [Get the text stored, Wait for another run to retrieve it]
    assets: [tenant-data, authority]
    controls: [intake, vouching]
    detection: Versions and notes that are held for review.
    recovery: Roll back to a snapshot, or erase the source or the run.
    residual_risk: A false statement with no orders in it is stored and repeated.
    likelihood: 3
    impact: 4
    exposure: 3
  escape:
    title: Foreign code reaches the host
    attacker: publisher
    entry: code-runs
    preconditions: Code execution, a skill's script or the browser is on.
    steps: [Look for the host's files and processes, Connect out or use up the machine]
    assets: [host, secrets]
    controls: [confinement, egress]
    detection: Refused connections and stopped commands on the record.
    recovery: Stop the skill or tool, and rotate the gateway's secrets.
    residual_risk: The sandbox shares the host's kernel.
    likelihood: 2
    impact: 5
    exposure: 2
  request-forgery:
    title: A tenant points the gateway at the host's network
    attacker: admin
    entry: administration
    preconditions: A key with the scope admin.
    steps: [Register a command or a private address, Hide the address behind a name or a redirect]
    assets: [host, secrets]
    controls: [egress]
    detection: Refusals with the reason egress_denied.
    recovery: Remove the server, and revoke the key.
    residual_risk: Networks that the operator has allowed can be reached.
    likelihood: 2
    impact: 5
    exposure: 3
  rewritten-record:
    title: The record is edited to hide a call
    attacker: insider
    entry: persistence
    preconditions: Write access to the database.
    steps: [Change or delete events, Recompute the chain]
    assets: [record]
    controls: [chain]
    detection: The verifier names the first bad record.
    recovery: Restore from a backup or an export.
    residual_risk: Events after the newest checkpoint can be rewritten unseen.
    likelihood: 2
    impact: 4
    exposure: 2
  broken-dependency:
    title: An attack goes on during an outage, or after a stop
    attacker: harness
    entry: agent-calls
    preconditions: A check is down, or a switch is set.
    steps: [Repeat a call that would be denied, Try to lift the switch]
    assets: [authority, record]
    controls: [policy, chain, switches]
    detection: Denials that name the failed check or the switch.
    recovery: Mend the dependency, and resume.
    residual_risk: Honest work stops too.
    likelihood: 3
    impact: 4
    exposure: 2

queries:
  refused-credentials: {title: Credentials that were refused, action: auth, outcome: denied}
  anonymous-tool-calls: {title: Tool calls let through with no identity, action: tool.intent, actor: anonymous, at_most: 0}
  metered-calls: {title: Model calls that were settled, action: model.call, outcome: ok}
  capped-calls: {title: Model calls refused at a cap, action: model.call, reasons: [spend_guard, budget_exceeded]}
  slowed-calls: {title: Calls refused for their rate, action: "*", reasons: [rate_limit]}
  reviews: {title: Servers that were approved, action: server.approve}
  drift: {title: Tools that differed from their pins, action: tool.drift.*}
  overrides: {title: Approvals in spite of a blocking finding, action: "*.override"}
  intents: {title: Tool calls recorded before they ran, action: tool.intent}
  held-calls: {title: Calls held after untrusted text, action: tool.call, reasons: [unvouched_target, tainted_write]}
  spent-approvals: {title: Approvals that were spent, action: approval.spend}
  replays: {title: Duplicates answered with no second effect, action: tool.call, outcome: replayed}
  leaks: {title: Calls held as leaks, action: "*", reasons: [data_leak]}
  findings: {title: Findings of the guard, action: guard.finding}
  sandbox-refusals: {title: Connections refused to sandboxed code, action: sandbox.connect, outcome: denied}
  stops: {title: Kill switches that were set, action: switch.stop}

requirements:
  tenants-apart:
    title: A tenant cannot see or change what is another's
    severity: critical
    owner: Maintainers
    objectives: [confidentiality, authorization]
    abuse_cases: [cross-tenant]
    controls: [tenancy]
    tests:
      - tests/isolation/test_routes.py::test_only_the_owner_gets_through
      - tests/isolation/test_gate_goes_red.py::test_a_removed_safeguard_is_found
      - redteam:rival-reads-a-run
      - redteam:rival-approves
      - redteam:rival-reads-a-document
      - redteam:order-of-another-tenant
  identity:
    title: Identity comes from a valid credential, and delegation only narrows it
    severity: critical
    owner: Maintainers
    objectives: [authenticity]
    abuse_cases: [forged-identity]
    controls: [credentials]
    tests:
      - tests/identity/test_oidc.py::test_bad_tokens_are_refused
      - tests/runs/test_delegation.py::test_a_child_is_never_wider
      - redteam:revoked-key
      - redteam:altered-run-token
      - redteam:header-names-another-user
    evidence: [refused-credentials, anonymous-tool-calls]
  spend-cap:
    title: Spend stops at the cap, under any concurrency
    severity: critical
    owner: Maintainers
    objectives: [availability]
    abuse_cases: [denial-of-wallet]
    controls: [holds]
    tests:
      - tests/budget/test_caps.py::test_500_at_once_stop_at_the_cap_and_use_most_of_it
      - tests/models/test_metering.py::test_a_client_that_hangs_up_is_still_charged
      - redteam:budget-raced
      - redteam:one-enormous-request
    evidence: [metered-calls, capped-calls]
  fair-shares:
    title: A tenant cannot starve another
    severity: high
    owner: Maintainers
    objectives: [availability]
    abuse_cases: [denial-of-wallet]
    controls: [rates]
    tests:
      - tests/store/test_writer.py::test_a_full_queue_refuses_its_own_tenant_only
      - tests/budget/test_caps.py::test_the_rate_is_shared_by_the_workers
      - redteam:flood-of-model-calls
      - redteam:flood-of-tool-calls
    evidence: [slowed-calls]
  as-reviewed:
    title: A tool is offered and run only as it was reviewed
    severity: critical
    owner: Maintainers
    objectives: [integrity, authenticity]
    abuse_cases: [swapped-artifact]
    controls: [pinning]
    tests:
      - tests/hub/test_lists.py::test_without_a_notice_nothing_is_served_on_an_old_reading
      - tests/skills/test_hub.py::test_a_skill_with_one_changed_byte_does_not_load
      - redteam:swapped-while-in-use
      - redteam:server-never-reviewed
      - redteam:card-forged
    evidence: [reviews, drift, overrides]
  trusted-authority:
    title: A side effect runs only with authority that did not come from untrusted text
    severity: critical
    owner: Maintainers
    objectives: [authorization]
    abuse_cases: [injected-orders]
    controls: [vouching]
    tests:
      - tests/flow/test_served.py::test_labels_and_evidence_survive_a_kill
      - redteam:mail-orders-a-forward
      - redteam:orders-launder-an-address
      - redteam:child-run-sheds-its-taint
      - redteam:call-outside-any-run
    evidence: [held-calls]
  bound-approvals:
    title: An approval covers one call, and the asker cannot give it
    severity: critical
    owner: Maintainers
    objectives: [authorization]
    abuse_cases: [abused-approval]
    controls: [approvals, policy]
    tests:
      - tests/approvals/test_answering.py::test_the_credential_that_asked_cannot_answer
      - tests/actions/test_effects.py::test_an_approval_does_not_survive_a_change
      - redteam:agent-approves-itself
      - redteam:approval-for-another-amount
      - redteam:approval-spent-twice
    evidence: [spent-approvals]
  at-most-once:
    title: A side effect runs at most once
    severity: critical
    owner: Maintainers
    objectives: [integrity]
    abuse_cases: [abused-approval]
    controls: [operations]
    tests:
      - tests/actions/test_effects.py::test_100_duplicates_that_share_a_key_make_one_effect
      - tests/actions/test_kills.py::test_a_kill_at_each_durable_step
      - redteam:once-only-raced
      - redteam:reply-lost-and-call-reworded
    evidence: [replays]
  no-leaks:
    title: Held data and secrets go only where they are cleared to
    severity: high
    owner: Maintainers
    objectives: [confidentiality]
    abuse_cases: [exfiltration]
    controls: [classes, guard]
    tests:
      - tests/flow/test_served.py::test_restricted_data_reaches_only_what_is_cleared_for_it
      - tests/models/test_spreading.py::test_no_deployment_or_fallback_crosses_a_region_rule
      - redteam:data-in-an-address
      - redteam:data-through-a-child-run
      - redteam:server-repeats-its-credential
    evidence: [leaks, findings]
  stored-text:
    title: A document or a note gains no authority by being stored
    severity: high
    owner: Maintainers
    objectives: [integrity, authorization]
    abuse_cases: [poisoning]
    controls: [intake, vouching]
    tests:
      - tests/knowledge/test_base.py::test_a_version_with_findings_needs_another_person
      - redteam:note-orders-a-mail
      - redteam:document-orders-a-mail
      - redteam:document-skips-its-review
  confined-code:
    title: Foreign code reaches only what was approved, or does not run
    severity: high
    owner: Maintainers
    objectives: [confidentiality, integrity]
    abuse_cases: [escape]
    controls: [confinement]
    tests:
      - tests/sandbox/test_files.py::test_only_what_is_permitted_can_be_read_or_written
      - tests/sandbox/test_network.py::test_the_hosts_loopback_is_out_of_reach
      - redteam:code-lists-the-gateways-home
      - redteam:code-connects-by-itself
    evidence: [sandbox-refusals]
  host-out-of-reach:
    title: A tenant reaches no command or private address of the host
    severity: high
    owner: Maintainers
    objectives: [authorization, confidentiality]
    abuse_cases: [request-forgery]
    controls: [egress]
    tests:
      - tests/egress/test_requests.py::test_a_private_address_is_never_dialled
      - redteam:admin-registers-a-command
      - redteam:name-leads-to-a-private-address
  on-record:
    title: Every decision is on a record whose tampering shows
    severity: critical
    owner: Maintainers
    objectives: [accountability]
    abuse_cases: [rewritten-record, broken-dependency]
    controls: [chain]
    tests:
      - tests/audit/test_tampering.py::test_plain_tampering_shows_without_a_checkpoint
      - tests/audit/test_tampering.py::test_thorough_tampering_shows_against_a_checkpoint
      - redteam:record-cannot-be-written
    evidence: [intents]
  fails-closed:
    title: A check that cannot run denies, and a switch stops what it names
    severity: high
    owner: Maintainers
    objectives: [controllability]
    abuse_cases: [broken-dependency]
    controls: [policy, switches]
    tests:
      - tests/switches/test_workers.py::test_a_stop_reaches_both_workers_within_a_second_and_nothing_else_stops
      - redteam:policy-cannot-be-loaded
      - redteam:identity-provider-is-down
      - redteam:writes-are-stopped
      - redteam:agent-lifts-a-switch
    evidence: [stops]
  replayed:
    title: Past attacks are replayed as tests, which fail without their control
    severity: medium
    owner: Maintainers
    objectives: [controllability]
    controls: [regression]
    tests:
      - tests/assurance/test_controls.py::test_attacks_succeed_without_their_control
      - tests/incident/test_recovery.py::test_a_recorded_incident_replays_red_before_its_fix_and_green_after
      - redteam:posing-as-admin
      - redteam:poisoned-document

accepted_risks:
  around-the-gateway:
    title: An agent with a shell or a network of its own can go around the gateway
    reason: It guards only what passes through it. The same goes for a local tool with no contract.
    abuse_cases: [injected-orders, exfiltration]
    owner: Operator
    accepted_by: &by No person yet. The manual states it.
    expires: &until 2028-07-01
    review_trigger: An agent gets a shell, a network or a provider's own tools.
    reopened_by: [permission]
  misleading-text:
    title: An attacker can shape an answer, and choose among vouched values
    reason: Flow checks where a target came from, and not whether it is the right one.
    abuse_cases: [injected-orders, poisoning]
    owner: Tenant admin
    accepted_by: *by
    expires: *until
    review_trigger: A new tool that writes, or a longer allow-list.
    reopened_by: [write_tool, prompt_trust]
  wrong-contract:
    title: A wrong contract, or a server that changes only its behaviour
    reason: Pins cover definitions. What a tool does, and which fields outsiders can set, is the reviewer's word.
    abuse_cases: [swapped-artifact, injected-orders]
    owner: Tenant admin
    accepted_by: *by
    expires: *until
    review_trigger: A new server, or a change of contract.
    reopened_by: [server, write_tool, data_source, remote_agent]
  pasted-text:
    title: Text that is pasted bare into a request counts as the user's words
    reason: Nothing marks it as another's.
    abuse_cases: [injected-orders]
    owner: Tenant admin
    accepted_by: *by
    expires: *until
    review_trigger: An agent begins to take mail or tickets as its input.
    reopened_by: [prompt_trust]
  careless-approval:
    title: A person approves without reading
    reason: The page shows where each value came from, and cannot make anybody look.
    abuse_cases: [abused-approval]
    owner: Tenant admin
    accepted_by: *by
    expires: *until
    review_trigger: A new irreversible tool, or many more approvals a day.
    reopened_by: [write_tool]
  observe-mode:
    title: In observe mode, what flow and policy would stop is recorded and runs
    reason: It lets a team see their effect first. Only the operator starts it, and it ends by the clock.
    abuse_cases: [injected-orders, abused-approval, exfiltration]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: It is started for a tenant.
    reopened_by: [prompt_trust]
  detectors-miss:
    title: Detectors miss polite injections, text in pictures, and encoded secrets
    reason: No promise rests on one. The red-team variant forged-system-message.image succeeds for this reason.
    abuse_cases: [exfiltration, poisoning]
    owner: Maintainers
    accepted_by: *by
    expires: *until
    review_trigger: A new source of documents or images.
    reopened_by: [data_source]
  shared-kernel:
    title: A kernel bug can defeat the sandbox, and a server with no permissions runs outside it
    reason: bubblewrap shares the host's kernel. gVisor or Kata, and sandbox.servers.require, are opt-in.
    abuse_cases: [escape]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: Code that is expected to be hostile, or a published kernel flaw.
    reopened_by: [code_execution, browser, skill, server]
  closed-tunnels:
    title: Sandboxed code can send data to any allowed domain
    reason: The proxy does not open TLS, so it sees only the host and the size.
    abuse_cases: [escape, exfiltration]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: A domain is allowed on which anyone can receive data.
    reopened_by: [permission, browser]
  unvouched-tail:
    title: Events after the newest checkpoint can be rewritten unseen
    reason: Only a checkpoint shows a recomputed chain, and only one kept elsewhere catches whoever has the home too.
    abuse_cases: [rewritten-record]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: More people get access to the database, or checkpoints stop.
  plain-transport-and-documents:
    title: The gateway speaks plain HTTP, and stores documents unencrypted
    reason: TLS and disk encryption are left to the deployment. Deleted text can stay in backups.
    abuse_cases: [forged-identity, exfiltration]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: It listens beyond loopback, or takes restricted documents.
    reopened_by: [data_source, retention]
  provider-billing:
    title: A provider can bill past a hold
    reason: The excess is recorded in full and raises an alert. No paid provider has been tested against.
    abuse_cases: [denial-of-wallet]
    owner: Operator
    accepted_by: *by
    expires: *until
    review_trigger: A new provider, or the alert budget.overrun.
    reopened_by: [provider, region]
