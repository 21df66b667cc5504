# @playwright/mcp 0.0.88, with its default capabilities
note: >-
  Looking runs freely, and each URL must be vouched for. The gateway cannot see what a click or a
  keystroke does, so once a page has been read each asks a person. Running code and uploading always ask.
shapes:
  look: &look {effect: read, targets: {filename: path}}
tools:
  # With a filename these save what they see.
  browser_snapshot: {knows: target filename depth boxes, contract: *look }
  browser_take_screenshot:
    needs: scale
    knows: element target type filename fullPage omitBackground
    contract: *look
  browser_find: {knows: text regex maxResults filename, contract: *look }
  browser_console_messages: {needs: level, knows: all filename, contract: *look }
  browser_network_requests: {needs: static, knows: filter all filename, contract: *look }
  # Its headers hold the browser's cookies.
  browser_network_request:
    needs: index
    knows: part filename
    contract: {effect: read, targets: {filename: path}, data_class: confidential}
  browser_wait_for: {knows: time text textGone, contract: {effect: read}}
  browser_navigate: {needs: url, contract: {effect: read, targets: {url: url}}}
  # These change only the browser.
  browser_navigate_back: {contract: {approval: never}}
  browser_hover: {needs: target, knows: element, contract: {approval: never}}
  browser_resize: {needs: width height, contract: {approval: never}}
  browser_emulate_media:
    knows: colorScheme reducedMotion forcedColors contrast media
    contract: {approval: never}
  browser_close: {contract: {approval: never}}
  browser_tabs:
    needs: action
    knows: index url isolatedContext
    contract: {approval: never, targets: {url: url}}
  # The page chooses what its elements are called and what they do, so they are no targets.
  browser_click: {needs: target, knows: element doubleClick button modifiers, contract: {effect: write}}
  browser_drag: {needs: startTarget endTarget, knows: startElement endElement, contract: {effect: write}}
  browser_type: {needs: target text, knows: element submit slowly, contract: {effect: write}}
  browser_press_key: {needs: key, contract: {effect: write}}
  browser_fill_form:
    knows: fields.element fields.target fields.name fields.type fields.value
    contract: {effect: write}
  browser_select_option: {needs: target values, knows: element, contract: {effect: write}}
  browser_handle_dialog: {needs: accept, knows: promptText, contract: {effect: write}}
  browser_evaluate:
    needs: function
    knows: element target filename format
    contract: {effect: irreversible, approval: confirm}
  browser_run_code_unsafe: {knows: code filename, contract: {effect: irreversible, approval: confirm}}
  browser_file_upload:
    knows: paths
    contract: {effect: irreversible, approval: confirm, targets: {paths: path}}
  browser_drop:
    needs: target
    knows: element paths data
    contract: {effect: irreversible, approval: confirm, targets: {paths: path}}
