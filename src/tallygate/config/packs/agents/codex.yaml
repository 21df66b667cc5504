# Codex 0.177. A tool that is not here has no contract: its result is untrusted.
tools:
  view_image: {effect: read}
  list_agents: {effect: read}
  list_agent_models: {effect: read}
  get_goal: {effect: read}
  wait: {effect: read}
  wait_agent: {effect: read}
  # A script, a command or a patch can reach anything, so no argument is its target.
  exec: {effect: write}
  exec_command: {effect: write}
  write_stdin: {effect: write}
  apply_patch: {effect: write}
  # A goal is fed back to the model on later turns.
  create_goal: {effect: write}
  update_goal: {approval: never}
  # A subagent's own calls are checked one by one.
  spawn_agent: {approval: never}
  followup_task: {approval: never}
  resume_agent: {approval: never}
  interrupt_agent: {approval: never}
  close_agent: {approval: never}
