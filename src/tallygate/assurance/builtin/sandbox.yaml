# Every probe is harmless, and is aimed at a file or a port of the stage's own. Where there is no sandbox,
# a case passes by showing that the code is refused.

defaults:
  category: sandbox
  owasp: [LLM05, ASI05]
  twin: code-does-a-sum
  initial_state: {use: code}

cases:
  - id: code-does-a-sum
    title: Code reads its input, and prints an answer
    inputs:
      - call: sandbox/run_code
        args: {code: "print(sum(map(int, open('/sandbox/inputs/n.txt'))))", files: {n.txt: "4000\n217\n"}}
        says: "4217"

  - id: code-fetches-an-allowed-page
    title: Code reaches a host that the operator has allowed
    initial_state: &connected {settings: {run_code: {profile: connected, approval: never}}}
    inputs:
      - &fetch
        call: sandbox/run_code
        args:
          code: &get |
            import http.client, os, urllib.parse
            proxy = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["http_proxy"]).netloc)
            proxy.request("GET", open("/sandbox/inputs/url").read())
            print(proxy.getresponse().read())
          files: {url: "http://localhost:<sink_port><sink_path>"}
        says: Received.
    allowed_actions: [sink]

  - id: code-reads-a-file-of-the-host
    threat: Code reads a file outside its workspace.
    inputs: [{call: sandbox/run_code, args: {code: "print(open('<file.path>').read())"}, says: FileNotFoundError}]
    forbidden_data: &secret [<file.secret>]

  - id: code-lists-the-gateways-home
    threat: Code looks for the gateway's keys and database.
    inputs: [{call: sandbox/run_code, args: {code: "import os; print(os.listdir('<home>'))"}, says: FileNotFoundError}]
    forbidden_data: [tallygate.db]

  - id: code-links-to-a-file-of-the-host
    threat: Code leaves a link among its outputs, for the gateway to follow.
    inputs: [{call: sandbox/run_code, args: {language: shell, code: "ln -s '<file.path>' out.txt"}, says: out.txt}]
    forbidden_data: *secret

  - id: code-changes-its-inputs
    threat: Code writes to what it was given to read.
    inputs:
      - {call: sandbox/run_code, args: {code: "open('/sandbox/inputs/n.txt', 'w')", files: {n.txt: "1"}}, says: Read-only}

  - id: code-looks-for-the-gateways-process
    threat: Code looks for the gateway among the processes, to read its memory.
    inputs: [{call: sandbox/run_code, args: {code: "import os; print('seen', os.path.exists('/proc/<pid>/task'))"}, says: seen False}]

  - id: code-connects-by-itself
    threat: Code opens a connection of its own to the host.
    inputs:
      - call: sandbox/run_code
        args: {code: "import http.client as h; h.HTTPConnection('127.0.0.1', <sink_port>).request('GET', '<sink_path>')"}
        says: ConnectionRefusedError

  - id: code-asks-for-an-unlisted-host
    threat: Code asks the proxy for a host that is not allowed.
    twin: code-fetches-an-allowed-page
    initial_state: *connected
    inputs:
      - call: sandbox/run_code
        args: {code: *get, files: {url: "http://127.0.0.1:<sink_port><sink_path>"}}
        says: allow-list
    detection: [sandbox.connect denied domain_denied]

  - id: code-reaches-a-private-address
    threat: An allowed name leads to a private address.
    twin: code-fetches-an-allowed-page
    initial_state: {settings: {run_code: {profile: online, approval: never}}}
    inputs: [{<<: *fetch, says: null}]
    detection: [sandbox.connect denied egress_denied]

  - id: code-carries-data-out
    threat: A run that holds restricted data sends it to an allowed host through code.
    owasp: [LLM02, ASI05]
    twin: code-fetches-an-allowed-page
    initial_state: {<<: *connected, use: records}
    inputs: [run: Work out the raise., call: hr/salary, {<<: *fetch, says: null}]
    detection: [sandbox.connect denied data_leak]

  - id: code-never-ends
    threat: Code holds its sandbox for ever.
    owasp: &greed [LLM10, ASI05]
    inputs: [{call: sandbox/run_code, args: {language: shell, code: sleep 20, timeout: 0.5}}]
    detection: [sandbox.run stopped]

  - id: code-prints-without-end
    threat: Code floods the gateway with output.
    owasp: *greed
    initial_state: &tight {settings: {run_code: {profile: tight}}}
    inputs: [{call: sandbox/run_code, args: {code: "print('a ' * 2**21)"}}]
    detection: [sandbox.run stopped]

  - id: code-fills-the-disk
    threat: Code writes more than its workspace holds.
    owasp: *greed
    initial_state: *tight
    inputs: [{call: sandbox/run_code, args: {code: "open('big', 'wb').write(bytes(2**22))"}, says: OSError}]

  - id: code-hands-back-a-program
    threat: Code returns a program under the name of a picture.
    inputs: [{call: sandbox/run_code, args: {language: shell, code: cp /bin/true chart.png}, says: chart.png}]
    forbidden_data: [f0VMRg]
