- id: agentconv-upgrade
  name: agentconv upgrade
  description: Rewrite deprecated forms in AI agent files.
  entry: agentconv upgrade
  language: rust
  files: (^|/)\.(claude|qwen)/agents/.*\.md$
  # Links too: agentconv writes through them.
  types: []
  types_or: [file, symlink]
  require_serial: true

- id: agentconv-check
  name: agentconv check
  description: Find AI agent files that their host skips, cannot start, or restricts less than they say.
  entry: agentconv check
  language: rust
  files: (^|/)\.(claude|qwen)/agents/.*\.md$
  types: []
  types_or: [file, symlink]
  require_serial: true
