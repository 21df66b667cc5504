# @modelcontextprotocol/server-filesystem 2026.8
note: >-
  Reads run freely. Writing, editing or moving a file asks a person unless its path is vouched for. If
  nothing in the server's folders needs protecting from a misled agent, accept it as scratch, and those
  run freely there too.
tools:
  # Anyone may have named or filled a file, so no listing and no content is verified.
  read_file: {needs: path, knows: tail head, contract: {effect: read}}
  read_text_file: {needs: path, knows: tail head, contract: {effect: read}}
  read_media_file: {needs: path, contract: {effect: read}}
  read_multiple_files: {needs: paths, contract: {effect: read}}
  list_directory: {needs: path, contract: {effect: read}}
  list_directory_with_sizes: {needs: path, knows: sortBy, contract: {effect: read}}
  directory_tree: {needs: path, knows: excludePatterns, contract: {effect: read}}
  search_files: {needs: path pattern, knows: excludePatterns, contract: {effect: read}}
  get_file_info: {needs: path, contract: {effect: read}}
  # Only the operator chooses these.
  list_allowed_directories: {contract: {effect: read, returns: verified}}
  create_directory: {needs: path, folders: always, contract: {targets: {path: path}}}
  write_file: {needs: path content, folders: scratch, contract: {targets: {path: path}}}
  edit_file:
    needs: path
    knows: dryRun edits.oldText edits.newText
    folders: scratch
    contract: {targets: {path: path}}
  move_file:
    needs: source destination
    folders: scratch
    contract: {targets: {source: path, destination: path}}
