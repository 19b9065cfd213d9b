echo "$CLAUDE_PLUGIN_DATA" > seen
exit 2
