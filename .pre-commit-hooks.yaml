- id: agentconv-upgrade
  name: agentconv upgrade
  description: Rewrite deprecated forms in AI agent files.
  entry: agentconv upgrade
  language: rust
  files: (^|/)\.(((claude|qwen|gemini|github)/agents|opencode/agents?)/.*\.md|codex/(agents/.*|config)\.toml)$
  # Links too: agentconv writes through them.
  types: []
  types_or: [file, symlink]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: agentconv-check
  name: agentconv check
  description: Find AI agent files that their host skips, cannot start, or restricts less than they say.
  entry: agentconv check
  language: rust
  files: (^|/)\.(((claude|qwen|gemini|github)/agents|opencode/agents?)/.*\.md|codex/(agents/.*|config)\.toml)$
  types: []
  types_or: [file, symlink]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  # A warning does not fail the hook, and pre-commit would hide it.
  verbose: true

- id: agentconv-sync
  name: agentconv sync
  description: Carry each edit of an AI agent to the project's other hosts.
  # pre-commit notices a changed file, but not a new one.
  entry: agentconv sync --fail-on-change
  language: rust
  pass_filenames: false
  # A commit that only deletes an agent names no file.
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

# The same hooks, with the agentconv that is on the path. They build nothing.

- id: agentconv-upgrade-installed
  name: agentconv upgrade
  description: Rewrite deprecated forms in AI agent files.
  entry: agentconv upgrade
  language: system
  files: (^|/)\.(((claude|qwen|gemini|github)/agents|opencode/agents?)/.*\.md|codex/(agents/.*|config)\.toml)$
  types: []
  types_or: [file, symlink]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: agentconv-check-installed
  name: agentconv check
  description: Find AI agent files that their host skips, cannot start, or restricts less than they say.
  entry: agentconv check
  language: system
  files: (^|/)\.(((claude|qwen|gemini|github)/agents|opencode/agents?)/.*\.md|codex/(agents/.*|config)\.toml)$
  types: []
  types_or: [file, symlink]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  verbose: true

- id: agentconv-sync-installed
  name: agentconv sync
  description: Carry each edit of an AI agent to the project's other hosts.
  entry: agentconv sync --fail-on-change
  language: system
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
