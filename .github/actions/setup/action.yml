name: Set up Tallygate
description: Installs this checkout of Tallygate with its locked dependencies, and the sandbox that it needs.

runs:
  using: composite
  steps:
    - name: Install bubblewrap
      shell: bash
      # Ubuntu's runners deny the user namespaces that the sandbox is made of.
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap
        sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
    - name: Install Tallygate
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        scripts/setup
        echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
