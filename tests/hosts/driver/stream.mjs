// The lines of JSON by which Claude Code and Qwen Code are spoken to, and the call that they share.

import { eventsOf } from './process.mjs';

export const STREAM_ARGS = ['--input-format', 'stream-json', '--output-format', 'stream-json'];

export const agentInput = (agent, task, background) => ({
  subagent_type: agent,
  description: 'test',
  prompt: task,
  run_in_background: background,
});

/** Runs the plan's command or session. `requests` go to the host before the user's message. */
export async function runStream(plan, { program, env }, sessionArgs, requests = []) {
  const message = { type: 'user', message: { role: 'user', content: plan.message } };
  // A command such as `extensions link` only asks for confirmation.
  const lines = plan.command ? ['y'] : [...requests, message].map((line) => JSON.stringify(line));
  const events = await eventsOf([...program, ...(plan.command ? [] : sessionArgs), ...plan.args], env, lines);
  const start = events.find((event) => event.agents) ?? {};
  const { agents = [], slash_commands: commands = [] } = start;
  return { events, agents, commands, mode: start.permissionMode ?? start.permission_mode ?? '' };
}
