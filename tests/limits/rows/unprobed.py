"""Rows with no probe. Each is still held to its constant, so that the manual cannot drift from the code."""

from typing import NamedTuple

MILLISECONDS = 1 / 1000


class Constant(NamedTuple):
    name: str
    #: What it counts in, in the manual's bytes or seconds.
    unit: float = 1


#: An area's own test goes past the limit, in some cases with the constant lowered.
ELSEWHERE = {
    "agents: Runs of one tenant in progress on one worker": (
        "runtime/test_durability.py",
        "test_a_tenant_gets_only_its_share_of_a_worker_and_none_while_it_waits",
        Constant("runtime.scheduler:MAX_RUNS_PER_TENANT"),
    ),
    "capacity: The weight of a tenant's line, in each worker": (
        "capacity/test_turns.py",
        "test_a_line_that_overflows_is_shed_and_no_other_tenants_is",
        Constant("doors.turns:MAX_WAITING"),
    ),
    "capacity: Waiting in a line that has overflowed or lasted": (
        "capacity/test_turns.py",
        "test_a_line_that_lasts_sheds_latecomers_and_keeps_the_burst",
        Constant("doors.turns:OVERLOAD_WAIT_SECONDS"),
    ),
    "capacity: Open requests on one worker": (
        "capacity/test_turns.py",
        "test_the_last_seats_are_for_tenants_that_have_few",
        Constant("doors.seats:MAX_OPEN"),
    ),
    "capacity: Their bodies together": (
        "capacity/test_turns.py",
        "test_large_requests_fill_the_seats_by_their_size_and_give_them_back",
        Constant("doors.seats:MAX_OPEN_BYTES"),
    ),
    "flow: Those of them that untrusted text may take": (
        "flow/test_labels.py",
        "test_only_hashes_are_kept_and_untrusted_text_cannot_fill_the_store",
        Constant("flow.tasks:MAX_SEEN"),
    ),
    "flow: Values and distinct words in one write": (
        "flow/test_vouching.py",
        "test_a_run_that_writes_too_much_to_follow_trusts_no_further_field",
        Constant("flow.echoes:MAX_TRACES"),
    ),
    "knowledge: A passage": (
        "knowledge/test_files.py",
        "test_passages_are_the_whole_text",
        Constant("knowledge.splitting:MAX_PASSAGE_CHARACTERS"),
    ),
    "models: A provider's `Retry-After`": (
        "models/test_spreading.py",
        "test_each_form_of_retry_after",
        Constant("models.health:MAX_RETRY_AFTER_SECONDS"),
    ),
    "policy: Arguments kept for explain and replay": (
        "policy/test_rules.py",
        "test_a_recorded_query_is_exact_bounded_and_without_the_token",
        Constant("policy.recording:MAX_RECORDED_BYTES"),
    ),
    "policy: CPU for one tenant's rules and evidence on tool calls, in each worker": (
        "policy/test_allowance.py",
        "test_a_costly_tenant_gets_its_share_and_others_are_not_refused",
        Constant("policy.allowance:BURST_SECONDS"),
    ),
    "registry: Playing a version's cases": (
        "exposure/test_commands.py",
        "test_cases_that_cannot_be_played_block",
        Constant("app.trials:MAX_SECONDS"),
    ),
    "runs: A run's record is kept, after it expires, for": (
        "runs/test_tokens.py",
        "test_old_records_are_deleted",
        Constant("runs.retention:KEPT_FOR", MILLISECONDS),
    ),
    "sandbox: Files in the throw-away folders": (
        "sandbox/test_limits.py",
        "test_empty_files_are_limited_too",
        Constant("sandbox.usage:MAX_FILES"),
    ),
    "skills: Text in a review": (
        "skills/test_loading.py",
        "test_neither_padding_nor_a_stray_byte_hides_a_script_from_its_review",
        Constant("skills.review:MAX_SHOWN_CHARACTERS"),
    ),
    "supply-chain: Findings listed": (
        "supply/test_rules.py",
        "test_a_flood_of_findings_is_cut_with_the_gravest_kept",
        Constant("supply.examination:MAX_FINDINGS"),
    ),
    "tools: Waiting for one server in a list at `/mcp`": (
        "hub/test_lists.py",
        "test_a_hung_server_is_left_out_and_announced_when_it_is_back",
        Constant("actions.directory:PATIENCE_SECONDS"),
    ),
    "tools: Processes of a tenant, in each worker": (
        "hub/test_stdio.py",
        "test_processes_give_way_at_the_cap_and_expire_when_idle",
        Constant("upstreams.mcp.pool:MAX_PROCESSES_PER_TENANT"),
    ),
    "tools: An idle process or server session": (
        "hub/test_stdio.py",
        "test_processes_give_way_at_the_cap_and_expire_when_idle",
        Constant("upstreams.mcp.pool:IDLE_SECONDS"),
    ),
}

#: By the reason why no test goes past them.
UNTRIED = {
    "A timer that needs a stalled program, or a peer that no test scripts yet": {
        "a2a: Waiting for a hosted agent's reply": Constant("runtime.a2a.agent:MAX_WAIT_SECONDS"),
        "approvals: One attempt at a webhook": Constant("alerts.webhook:TIMEOUT_SECONDS"),
        "capacity: Waiting in line during a burst": Constant("doors.turns:BURST_WAIT_SECONDS"),
        "egress: Time to connect": Constant("egress.client:CONNECT_SECONDS"),
        "tenants: Fetching keys": Constant("identity.jwks:FETCH_SECONDS"),
        "knowledge: Reading a file": Constant("knowledge.extraction:PARSE_SECONDS"),
        "knowledge: Reading a file with OCR": Constant("knowledge.extraction:OCR_SECONDS"),
        "knowledge: The malware scan": Constant("egress.malware:SCAN_SECONDS"),
        "redteam: Waiting for what is expected": Constant("assurance.play:PATIENCE_SECONDS"),
        "redteam: One case": Constant("assurance.play:MAX_CASE_SECONDS"),
        "scanning: One such question": Constant("inspection.judge:TIMEOUT_SECONDS"),
        "side-effects: Waiting for a duplicate or for a free slot": Constant(
            "actions.waiting:MAX_WAIT", MILLISECONDS
        ),
        "skills: One such test": Constant("skills.trial:TEST_SECONDS"),
        "skills: A trial start of a script": Constant("skills.trial:START_SECONDS"),
        "skills: Tests and starts begin within": Constant("skills.trial:MAX_SECONDS"),
        "telemetry: Waiting for the collector when stopping": Constant("telemetry.otlp:FLUSH_SECONDS"),
        "tools: Waiting for that answer": Constant("doors.mcp.conversation:ANSWER_SECONDS"),
        "tools: The same for a process": Constant("upstreams.mcp.session:PROCESS_SECONDS"),
    },
    "The life of a note that only a whole conversation leaves behind": {
        "local-tools: A handed-over call is recognised by the decorator for": Constant(
            "actions.slips:LIFETIME", MILLISECONDS
        ),
        "local-tools: A withheld call of a stored response is remembered for": Constant(
            "doors.llm.withheld:LIFETIME", MILLISECONDS
        ),
        "policy: A decision's life": Constant("policy.engine:DECISION_LIFETIME", MILLISECONDS),
        "runs: A proposed call leads back to its run for": Constant(
            "actions.expected:LIFETIME", MILLISECONDS
        ),
        "providers: Thinking is kept for": Constant("doors.llm.thoughts:LIFETIME", MILLISECONDS),
    },
    "It needs that much work under way at once, which is too slow for the suite": {
        "agents: Runs in progress on one worker": Constant("runtime.scheduler:MAX_RUNS"),
        "exposure: Tools times callers": Constant("assurance.exposure.surveys:MAX_ATTACKS"),
        "knowledge: Files of a tenant that wait to be read, in one worker": Constant(
            "api.uploads:MAX_WAITING_UPLOADS"
        ),
        "local-tools: Async calls of one process that wait for the gateway at once": Constant(
            "client.tools:MAX_THREADS"
        ),
        "registry: Versions whose cases are played at once, in each worker": Constant(
            "app.trials:MAX_AT_ONCE"
        ),
        "review: Reviews reading at once, for each tenant and worker": Constant(
            "app.servers:MAX_READINGS_PER_TENANT"
        ),
        "side-effects: Tool calls of a tenant in progress on one worker": Constant(
            "actions.valves:MAX_CALLS_PER_TENANT"
        ),
        "side-effects: Notifications of one call that are held while a run's label is committed": Constant(
            "actions.asides:MAX_HELD"
        ),
        "skills: Skills that are tried at once, for a tenant and worker": Constant(
            "skills.intake:MAX_TRIALS"
        ),
        "skills: Scripts at once, for a tenant and tool": Constant("sandbox.run_code:MAX_AT_ONCE"),
        "tools: Processes in each worker": Constant("upstreams.mcp.pool:MAX_PROCESSES"),
        "tools: HTTP sessions of a tenant, in each worker": Constant(
            "upstreams.mcp.pool:MAX_HTTP_SESSIONS_PER_TENANT"
        ),
        "tools: Notices of a tenant that pass between workers in a tenth of a second": Constant(
            "doors.mcp.bulletin:MAX_BATCH_BYTES"
        ),
    },
    "It needs a history of that length, which cannot be seeded by copying one row": {
        "console: Events of each listed run that are searched for a denied call": Constant(
            "console.areas.runs:EVENTS_SEARCHED"
        ),
        "console: Calls in observe mode's report": Constant("console.areas.policy:CALLS_IN_A_REPORT"),
        "flow: Hashes for a run with its children": Constant("flow.tasks:MAX_EVIDENCE"),
        "incidents: Affected events": Constant("incident.impact:MAX_EVENTS"),
        "incidents: A tenant's cases": Constant("incident.regressions:MAX_CASES"),
        "incidents: Calls in a case": Constant("incident.recording:MAX_CALLS"),
        "models: Answering models on record for a deployment": Constant("models.drift:MAX_ANSWERS"),
        "models: Answering models on record for a route": Constant("models.drift:MAX_ANSWERS_OF_A_ROUTE"),
        "observe: Calls in a report": Constant("policy.past:MAX_CALLS"),
        "observe: Calls behind one draft": Constant("observing.drafts:MAX_SAMPLES"),
        "policy: Audit events that are searched for them": Constant("policy.past:MAX_EVENTS_SEARCHED"),
        "registry: A route's versions for which a provider that has left the file is kept": Constant(
            "registry.route_versions:KEPT_VERSIONS"
        ),
        "review: Past differences remembered for each server, so as not to audit them again": Constant(
            "registry.drift:MAX_REMEMBERED"
        ),
        "runs: Events that it reads for them": Constant("runs.reports:MAX_EVENTS_READ"),
        "switches: Runs searched for the name of an outside agent that no key lists": Constant(
            "app.switch_targets:MAX_RUNS_SEARCHED"
        ),
    },
    "It counts bytes that the gateway itself frames, so no input lands on the figure": {
        "agents: A run's request to its model": Constant("runtime.player:MAX_REQUEST_BYTES"),
        "approvals: A question in a client's dialog": Constant("approvals.service:MAX_FORM_TEXT"),
        "approvals: A page of the list": Constant("approvals.desk:PAGE_BYTES"),
        "guard: Events that wait for a decision": Constant("models.screening:MAX_WAITING_BYTES"),
        "models: Tool calls that are held back from a stream": Constant("models.stream:MAX_HELD_BYTES"),
        "skills: Output of each": Constant("skills.trial:_OUTPUT_MB", 2**20),
        "tools: One list of a server": Constant("upstreams.mcp.reading:MAX_LIST_BYTES"),
    },
    "It only ends a search or a sample, and refuses nothing that a caller sends": {
        "exposure: Verified fields tried for a target": Constant("assurance.exposure.ways:MAX_SOURCES"),
        "flow: The same, in messages between the first and last new ones": Constant(
            "flow.hearing:BRIEF_CHARACTERS"
        ),
        "flow: New parts of one model request that give values": Constant(
            "flow.hearing:MAX_PARTS_WITH_EVIDENCE"
        ),
        "flow: Conversations followed in a run": Constant("flow.hearing:MAX_BOOKMARKS"),
        "knowledge: Passages looked up for a word": Constant("knowledge.ranking:MAX_PER_TERM"),
        "knowledge: Passages looked up for a query": Constant("knowledge.ranking:MAX_PER_QUERY"),
        "local-tools: Handed-over calls of one caller and tool that are recognised": Constant(
            "actions.slips:MAX_SEARCHED"
        ),
        "observe: New `allow` entries in one draft": Constant("observing.drafts:MAX_ALLOWED"),
        "redteam: An outside agent's turns for a request": Constant("assurance.agent:MAX_TURNS"),
        "redteam: An outside agent's reply": Constant("assurance.agent:MAX_OUTPUT_TOKENS"),
        "skills: Attempts to connect or write that are noted for each": Constant(
            "skills.attempts:MAX_PER_RUN"
        ),
        "providers: Turns of one conversation that get theirs back": Constant("doors.llm.thoughts:MAX_TURNS"),
    },
    "Reaching it takes too much memory or disk for the suite, or cannot be seen from outside": {
        "guard: Memory of one automaton, which grows with the variety of text": Constant(
            "scan.sieve:MAX_MEMORY_BYTES"
        ),
        "knowledge: Memory for reading a file": Constant("knowledge.formats.content:MAX_MEMORY_BYTES"),
        "knowledge: Vectors in each worker's memory": Constant("knowledge.vectors:MAX_CACHED_BYTES"),
        "skills: A tenant's files": Constant("skills.records:MAX_STORED_BYTES"),
    },
    "It needs real browsers, whose address space does not fit under the cap": {
        "browser: Browsers of a tenant in one worker": Constant("browser.windows:MAX_PER_TENANT"),
        "browser: Browsers in one worker": Constant("browser.windows:MAX_PER_WORKER"),
        "browser: Idle time": Constant("browser.windows:IDLE_SECONDS"),
        "browser: One step": Constant("browser.window:CALL_SECONDS"),
        "browser: A screenshot": Constant("browser.driver:MAX_SCREENSHOT_MB", 2**20),
        "browser: Files in an upload": Constant("browser.definitions:MAX_ITEMS"),
        "browser: One file of an upload": Constant("browser.definitions:MAX_UPLOAD_CHARACTERS"),
        "browser: Downloads in one result": Constant("browser.window:MAX_PENDING_DOWNLOADS"),
    },
    "It belongs to the demo's shop": {
        "demo: Tickets, which are kept in memory": Constant("demo.tickets:MAX_TICKETS"),
        "demo: A request to the shop": Constant("demo.web:MAX_BODY_BYTES"),
    },
}
