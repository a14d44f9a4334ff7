#!/usr/bin/env bash
# Lifts Ubuntu's limit on user namespaces, which the sandbox needs.
# A runner of GitHub's own is thrown away after the job. Any other is left as it is.
set -euo pipefail

setting=kernel.apparmor_restrict_unprivileged_userns
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
  sudo -n sysctl -q -w "$setting=0" ||
    echo "::warning::This job has no sudo to set $setting to 0, so mcpcheck has no sandbox."
fi
