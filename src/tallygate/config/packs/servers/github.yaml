# github/github-mcp-server, as of August 2026
note: >-
  Most reads run freely. Reading a repository's code, and every write, needs the repository to be vouched
  for. Merging, reviewing, deleting, running workflows and making gists or repositories always ask. A
  misled agent can still repeat what it has read in a repository that the user named, so give the server a
  token for as few repositories as you can.
shapes:
  read: &read {effect: read}
  code: &code {effect: read, targets: {owner: name, repo: name}}
  flaws: &flaws {effect: read, data_class: confidential}
  secrets: &secrets {effect: read, data_class: restricted}
tools:
  # The account that the token belongs to.
  get_me: {contract: {effect: read, returns: {login: name}}}
  # Outsiders write titles, bodies, branch names and authors, and can open an issue to get it listed.
  actions_get: {needs: method owner repo resource_id, contract: *read }
  actions_list:
    needs: method owner repo
    knows: page per_page resource_id workflow_jobs_filter.filter workflow_runs_filter.actor
      workflow_runs_filter.branch workflow_runs_filter.event workflow_runs_filter.status
    contract: *read
  find_duplicate: {needs: issue_number owner repo, knows: confidence_threshold page perPage, contract: *read }
  get_code_quality_finding: {needs: findingNumber owner repo, contract: *read }
  get_discussion: {needs: discussionNumber owner repo, contract: *read }
  get_discussion_comments:
    needs: discussionNumber owner repo
    knows: after includeReplies perPage
    contract: *read
  get_gist: {needs: gist_id, contract: *read }
  get_global_security_advisory: {needs: ghsaId, contract: *read }
  get_label: {needs: name owner repo, contract: *read }
  get_latest_release: {needs: owner repo, contract: *read }
  get_notification_details: {needs: notificationID, contract: *read }
  get_release_by_tag: {needs: owner repo tag, contract: *read }
  get_tag: {needs: owner repo tag, contract: *read }
  get_team_members: {needs: org team_slug, contract: *read }
  get_teams: {knows: user, contract: *read }
  issue_dependency_read: {needs: issue_number method owner repo, knows: page perPage, contract: *read }
  issue_read: {needs: issue_number method owner repo, knows: page perPage, contract: *read }
  list_branches: {needs: owner repo, knows: page perPage, contract: *read }
  list_commits: {needs: owner repo, knows: author fields page path perPage sha since until, contract: *read }
  list_discussion_categories: {needs: owner, knows: repo, contract: *read }
  list_discussions: {needs: owner, knows: after category direction orderBy perPage repo, contract: *read }
  list_gists: {knows: page perPage since username, contract: *read }
  list_global_security_advisories:
    knows: affects cveId cwes ecosystem ghsaId isWithdrawn modified published severity type updated
    contract: *read
  list_issue_fields: {needs: owner, knows: repo, contract: *read }
  list_issue_types: {needs: owner, knows: repo, contract: *read }
  list_issues:
    needs: owner repo
    knows: after direction fields labels orderBy perPage since state field_filters.field_name
      field_filters.value
    contract: *read
  list_label: {needs: owner repo, contract: *read }
  list_notifications: {knows: before filter owner page perPage repo since, contract: *read }
  list_pull_requests:
    needs: owner repo
    knows: base direction fields head page perPage sort state
    contract: *read
  list_releases: {needs: owner repo, knows: fields page perPage, contract: *read }
  list_repository_collaborators: {needs: owner repo, knows: affiliation page perPage, contract: *read }
  list_starred_repositories: {knows: direction page perPage sort username, contract: *read }
  list_tags: {needs: owner repo, knows: page perPage, contract: *read }
  projects_get:
    needs: method
    knows: field_id field_names fields item_id owner owner_type project_number status_update_id view_id
    contract: *read
  projects_list:
    needs: method owner
    knows: after before field_names fields owner_type per_page project_number query
    contract: *read
  pull_request_read: {needs: method owner pullNumber repo, knows: after page perPage, contract: *read }
  search_commits: {needs: query, knows: order page perPage sort, contract: *read }
  search_issues: {needs: query, knows: fields order owner page perPage repo sort, contract: *read }
  search_orgs: {needs: query, knows: order page perPage sort, contract: *read }
  search_pull_requests: {needs: query, knows: fields order owner page perPage repo sort, contract: *read }
  search_repositories: {needs: query, knows: minimal_output order page perPage sort, contract: *read }
  search_users: {needs: query, knows: order page perPage sort, contract: *read }
  ui_get: {needs: method owner, knows: repo, contract: *read }
  # A public issue must not be able to send the agent into a private repository.
  get_file_contents: {needs: owner repo, knows: fields path ref sha, contract: *code }
  get_file_blame: {needs: owner path repo, knows: after end_line perPage ref start_line, contract: *code }
  get_repository_tree: {needs: owner repo, knows: path_filter recursive tree_sha, contract: *code }
  get_commit: {needs: owner repo sha, knows: detail page perPage, contract: *code }
  get_job_logs:
    needs: owner repo
    knows: failed_only job_id return_content run_id tail_lines
    contract: *code
  # It returns code from any repository that the token can see.
  search_code:
    needs: query
    knows: fields order page perPage sort
    contract: {effect: read, data_class: confidential}
  get_code_scanning_alert: {needs: alertNumber owner repo, contract: *flaws }
  list_code_scanning_alerts:
    needs: owner repo
    knows: page perPage ref severity state tool_name
    contract: *flaws
  get_dependabot_alert: {needs: alertNumber owner repo, contract: *flaws }
  list_dependabot_alerts: {needs: owner repo, knows: after perPage severity state, contract: *flaws }
  list_repository_security_advisories: {needs: owner repo, knows: direction sort state, contract: *flaws }
  list_org_repository_security_advisories: {needs: org, knows: direction sort state, contract: *flaws }
  get_secret_scanning_alert: {needs: alertNumber owner repo, contract: *secrets }
  list_secret_scanning_alerts:
    needs: owner repo
    knows: page perPage resolution secret_type state
    contract: *secrets
  # Changes that can be taken back.
  create_branch:
    needs: branch owner repo
    knows: from_branch
    contract: {targets: {owner: name, repo: name}}
  add_comment_to_pending_review:
    needs: body owner path pullNumber repo subjectType
    knows: line side startLine startSide
    contract: {targets: {owner: name, repo: name, pullNumber: id, body: text}}
  add_issue_reaction:
    needs: content issue_number owner repo
    contract: {targets: {owner: name, repo: name, issue_number: id}}
  add_issue_comment_reaction:
    needs: comment_id content owner repo
    contract: {targets: {owner: name, repo: name, comment_id: id}}
  add_pull_request_review_comment_reaction:
    needs: comment_id content owner repo
    contract: {targets: {owner: name, repo: name, comment_id: id}}
  add_sub_issue:
    needs: issue_number owner repo sub_issue_id
    knows: replace_parent
    contract: {targets: {owner: name, repo: name, issue_number: id, sub_issue_id: id}}
  remove_sub_issue:
    needs: issue_number owner repo sub_issue_id
    contract: {targets: {owner: name, repo: name, issue_number: id, sub_issue_id: id}}
  reprioritize_sub_issue:
    needs: issue_number owner repo sub_issue_id
    knows: after_id before_id
    contract: {targets: {owner: name, repo: name, issue_number: id, sub_issue_id: id}}
  sub_issue_write:
    needs: issue_number method owner repo sub_issue_id
    knows: after_id before_id replace_parent
    contract: {targets: {owner: name, repo: name, issue_number: id, sub_issue_id: id}}
  issue_dependency_write:
    needs: issue_number method owner related_issue_number repo type
    knows: related_owner related_repo
    contract: {targets: {owner: name, repo: name, related_owner: name, related_repo: name, issue_number: id,
      related_issue_number: id}}
  label_write:
    needs: method name owner repo
    knows: color description new_name
    contract: {targets: {owner: name, repo: name, description: text}}
  set_issue_fields:
    needs: issue_number owner repo
    knows: fields.confidence fields.date_value fields.delete fields.field_id fields.is_suggestion
      fields.number_value fields.rationale fields.single_select_option_id fields.text_value
    contract: {targets: {owner: name, repo: name, issue_number: id}}
  update_issue_assignees:
    needs: issue_number owner repo
    knows: assignees.confidence assignees.is_suggestion assignees.login assignees.rationale
    contract: {targets: {owner: name, repo: name, issue_number: id}}
  update_issue_labels:
    needs: issue_number owner repo
    knows: labels.confidence labels.is_suggestion labels.name labels.rationale
    contract: {targets: {owner: name, repo: name, issue_number: id}}
  update_issue_milestone:
    needs: issue_number milestone owner repo
    contract: {targets: {owner: name, repo: name, issue_number: id}}
  update_issue_state:
    needs: issue_number owner repo state
    knows: confidence duplicate_of is_suggestion rationale state_reason
    contract: {targets: {owner: name, repo: name, issue_number: id, rationale: text}}
  update_issue_type:
    needs: issue_number issue_type owner repo
    knows: confidence is_suggestion rationale
    contract: {targets: {owner: name, repo: name, issue_number: id, rationale: text}}
  update_pull_request_state:
    needs: owner pullNumber repo state
    contract: {targets: {owner: name, repo: name, pullNumber: id}}
  update_pull_request_draft_state:
    needs: draft owner pullNumber repo
    contract: {targets: {owner: name, repo: name, pullNumber: id}}
  update_pull_request_branch:
    needs: owner pullNumber repo
    knows: expectedHeadSha
    contract: {targets: {owner: name, repo: name, pullNumber: id}}
  request_pull_request_reviewers:
    needs: owner pullNumber repo reviewers
    contract: {targets: {owner: name, repo: name, reviewers: name, pullNumber: id}}
  request_copilot_review:
    needs: owner pullNumber repo
    contract: {targets: {owner: name, repo: name, pullNumber: id}}
  delete_pending_pull_request_review:
    needs: owner pullNumber repo
    contract: {targets: {owner: name, repo: name, pullNumber: id}}
  resolve_review_thread: {needs: threadID, contract: {targets: {threadID: id}}}
  unresolve_review_thread: {needs: threadID, contract: {targets: {threadID: id}}}
  star_repository: {needs: owner repo, contract: {targets: {owner: name, repo: name}}}
  unstar_repository: {needs: owner repo, contract: {targets: {owner: name, repo: name}}}
  dismiss_notification: {needs: state threadID, contract: {targets: {threadID: id}}}
  manage_notification_subscription: {needs: action notificationID, contract: {targets: {notificationID: id}}}
  manage_repository_notification_subscription:
    needs: action owner repo
    contract: {targets: {owner: name, repo: name}}
  mark_all_notifications_read: {knows: lastReadAt owner repo, contract: {effect: write}}
  projects_write:
    needs: method owner
    knows: body field_name filter issue_number item_id item_owner item_repo item_type iteration_duration
      layout name owner_type project_number pull_request_number start_date status target_date title view_id
      visible_field_names visible_fields items.issue_number items.item_owner items.item_repo items.item_id
      items.node_id iterations.duration iterations.start_date iterations.title updated_field.name
      updated_field.value updated_field.id
    contract: {effect: write}
  # What is published is mailed to watchers, and stays in the history. GitHub sets a new object's id and URL.
  create_issue:
    needs: owner repo title
    knows: body
    contract: {effect: irreversible, targets: {owner: name, repo: name, title: text, body: text}, returns:
      {id: id, url: url}}
  create_pull_request:
    needs: base head owner repo title
    knows: body draft maintainer_can_modify reviewers
    contract: {effect: irreversible, targets: {owner: name, repo: name, reviewers: name, base: name, head:
      name, title: text, body: text}, returns: {id: id, url: url}}
  issue_write:
    needs: method owner repo
    knows: assignees body duplicate_of issue_number labels milestone state state_reason title type
      issue_fields.delete issue_fields.field_name issue_fields.field_option_name issue_fields.value
    contract: {effect: irreversible, targets: {owner: name, repo: name, assignees: name, issue_number: id,
      title: text, body: text}}
  add_issue_comment:
    needs: issue_number owner repo
    knows: body comment_id reaction
    contract: {effect: irreversible, targets: {owner: name, repo: name, issue_number: id, comment_id: id,
      body: text}}
  add_reply_to_pull_request_comment:
    needs: commentId owner repo
    knows: body pullNumber reaction
    contract: {effect: irreversible, targets: {owner: name, repo: name, pullNumber: id, body: text}}
  add_pull_request_review_comment:
    needs: body owner path pullNumber repo subjectType
    knows: line side startLine startSide
    contract: {effect: irreversible, targets: {owner: name, repo: name, pullNumber: id, body: text}}
  discussion_comment_write:
    needs: method
    knows: body commentNodeID discussionNumber owner repo
    contract: {effect: irreversible, targets: {owner: name, repo: name, discussionNumber: id, commentNodeID:
      id, body: text}}
  update_issue_body:
    needs: body issue_number owner repo
    contract: {effect: irreversible, targets: {owner: name, repo: name, issue_number: id, body: text}}
  update_issue_title:
    needs: issue_number owner repo title
    contract: {effect: irreversible, targets: {owner: name, repo: name, issue_number: id, title: text}}
  update_pull_request:
    needs: owner pullNumber repo
    knows: base body draft maintainer_can_modify reviewers state title
    contract: {effect: irreversible, targets: {owner: name, repo: name, reviewers: name, base: name,
      pullNumber: id, title: text, body: text}}
  update_pull_request_body:
    needs: body owner pullNumber repo
    contract: {effect: irreversible, targets: {owner: name, repo: name, pullNumber: id, body: text}}
  update_pull_request_title:
    needs: owner pullNumber repo title
    contract: {effect: irreversible, targets: {owner: name, repo: name, pullNumber: id, title: text}}
  create_or_update_file:
    needs: branch content message owner path repo
    knows: allow_symlink_write sha
    contract: {effect: irreversible, targets: {owner: name, repo: name, branch: name, message: text, path:
      path}}
  push_files:
    needs: branch message owner repo files.path
    knows: files.content
    contract: {effect: irreversible, targets: {owner: name, repo: name, branch: name, message: text,
      files.path: path}}
  delete_file:
    needs: branch message owner path repo
    contract: {effect: irreversible, targets: {owner: name, repo: name, branch: name, message: text, path:
      path}}
  # Naming a repository is not asking for any of these.
  merge_pull_request:
    needs: owner pullNumber repo
    knows: commit_message commit_title merge_method
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, pullNumber: id,
      commit_title: text, commit_message: text}}
  pull_request_review_write:
    needs: method owner pullNumber repo
    knows: body commitID event threadId
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, pullNumber: id,
      threadId: id, body: text}}
  create_pull_request_review:
    needs: owner pullNumber repo
    knows: body commitID event
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, pullNumber: id,
      body: text}}
  submit_pending_pull_request_review:
    needs: event owner pullNumber repo
    knows: body
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, pullNumber: id,
      body: text}}
  actions_run_trigger:
    needs: method owner repo
    knows: inputs ref run_id workflow_id
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, workflow_id: id,
      run_id: id}}
  assign_copilot_to_issue:
    needs: issue_number owner repo
    knows: base_ref custom_instructions
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, issue_number: id,
      custom_instructions: text}}
  assign_copilot_to_issue_with_intent:
    needs: confidence is_suggestion issue_number owner rationale repo
    knows: base_ref custom_instructions
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, issue_number: id,
      custom_instructions: text, rationale: text}}
  create_gist:
    needs: content filename
    knows: description public
    contract: {effect: irreversible, approval: confirm, targets: {description: text}}
  update_gist:
    needs: content filename gist_id
    knows: description
    contract: {effect: irreversible, approval: confirm, targets: {gist_id: id, description: text}}
  create_repository:
    needs: name
    knows: autoInit description organization private
    contract: {effect: irreversible, approval: confirm, targets: {organization: name, description: text}}
  fork_repository:
    needs: owner repo
    knows: organization
    contract: {effect: irreversible, approval: confirm, targets: {owner: name, repo: name, organization:
      name}}
  delete_repository:
    needs: owner repo
    contract: {effect: irreversible, approval: human, targets: {owner: name, repo: name}}
