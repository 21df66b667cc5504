# Claude Code 2.1. A tool that is not here has no contract: its result is untrusted.
tools:
  Read: {effect: read}
  Glob: {effect: read}
  Grep: {effect: read}
  Skill: {effect: read}
  ToolSearch: {effect: read}
  ListAgents: {effect: read}
  CronList: {effect: read}
  WebSearch: {effect: read, data_class: public, outbound: true}
  # It runs on the user's machine, so it can reach private hosts, and its result is not public.
  WebFetch: {effect: read, targets: {url: url}}
  Write: {targets: {file_path: path}}
  Edit: {targets: {file_path: path}}
  NotebookEdit: {targets: {notebook_path: path}}
  # A command can reach anything, so no argument is its target.
  Bash: {effect: write}
  Monitor: {effect: write}
  Workflow: {effect: write}
  # A prompt that is stored, or sent to another session, would come back looking like a user's.
  CronCreate: {effect: write}
  ScheduleWakeup: {effect: write}
  SendMessage: {effect: write}
  CronDelete: {effect: write}
  EnterWorktree: {effect: write}
  ExitWorktree: {effect: write}
  # A subagent's own calls are checked one by one.
  Agent: {approval: never}
  TaskStop: {approval: never}
  ReportFindings: {approval: never}
