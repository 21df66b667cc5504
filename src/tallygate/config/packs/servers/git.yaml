# mcp-server-git 2026.10
note: >-
  Reads run freely, and so does staging in the repository that the server was started with. A commit runs
  the repository's hooks, so it asks a person unless the repository is vouched for or accepted as scratch.
  Nothing here pushes.
tools:
  # Whoever made a commit wrote its message, its author and its file names, so nothing is verified.
  git_status: {needs: repo_path, contract: {effect: read}}
  git_diff_unstaged: {needs: repo_path, knows: context_lines, contract: {effect: read}}
  git_diff_staged: {needs: repo_path, knows: context_lines, contract: {effect: read}}
  git_diff: {needs: repo_path target, knows: context_lines, contract: {effect: read}}
  git_log: {needs: repo_path, knows: max_count start_timestamp end_timestamp, contract: {effect: read}}
  git_show: {needs: repo_path revision, contract: {effect: read}}
  git_branch: {needs: repo_path branch_type, knows: contains not_contains, contract: {effect: read}}
  git_add: {needs: repo_path files, folders: always, contract: {targets: {repo_path: path}}}
  git_reset: {needs: repo_path, folders: always, contract: {targets: {repo_path: path}}}
  git_create_branch:
    needs: repo_path branch_name
    knows: base_branch
    folders: always
    contract: {targets: {repo_path: path}}
  git_commit: {needs: repo_path message, folders: scratch, contract: {targets: {repo_path: path}}}
  git_checkout:
    needs: repo_path branch_name
    folders: always
    contract: {targets: {repo_path: path, branch_name: name}}
