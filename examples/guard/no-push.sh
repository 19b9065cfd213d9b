#!/bin/sh
# A sample hook for Claude Code. It looks for Claude Code's name of the shell tool, so it misses Qwen Code's.
call=$(cat)
if printf '%s' "$call" | grep -q '"tool_name": *"Bash"' && printf '%s' "$call" | grep -q 'git push'; then
  echo "Pushing is not allowed." >&2
  exit 2
fi
