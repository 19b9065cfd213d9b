// The lines of JSON by which Claude Code and Qwen Code are spoken to, and the call that they share.

import { setTimeout as sleep } from 'node:timers/promises';

import { dialogueOf, eventsOf } from './process.mjs';

export const STREAM_ARGS = ['--input-format', 'stream-json', '--output-format', 'stream-json'];

export const agentInput = (agent, task, background) => ({
  subagent_type: agent,
  description: 'test',
  prompt: task,
  run_in_background: background,
});

/** After this a host puts its questions to the program that started it. */
export const INITIALIZE = { type: 'control_request', request_id: 'start', request: { subtype: 'initialize' } };

const isQuestion = ({ request }) => request?.subtype === 'can_use_tool';

/** Claude Code shows its question while its hooks run, and takes it back if one of them answers. */
const isWithdrawn = (question, events) =>
  events.some(({ type, request_id: id }) => type === 'control_cancel_request' && id === question.request_id);

const yesAfter = (milliseconds) => async (event, events) => {
  if (!isQuestion(event)) return undefined;
  await sleep(milliseconds);
  if (isWithdrawn(event, events)) return undefined;
  event.isAnswered = true;
  const response = { behavior: 'allow', updatedInput: event.request.input };
  return { type: 'control_response', response: { subtype: 'success', request_id: event.request_id, response } };
};

/** Runs the plan's command or session. `requests` go to the host before the user's message. */
export async function runStream(plan, { program, env }, sessionArgs, requests = []) {
  const message = { type: 'user', message: { role: 'user', content: plan.message } };
  // A command such as `extensions link` only asks for confirmation.
  const lines = plan.command ? ['y'] : [...requests, message].map((line) => JSON.stringify(line));
  const command = [...program, ...(plan.command ? [] : sessionArgs), ...plan.args];
  const events = await (plan.says_yes ? dialogueOf(command, env, lines, yesAfter(plan.says_yes)) : eventsOf(command, env, lines));
  const questions = events.filter(({ isAnswered }) => isAnswered).map(({ request }) => request.tool_use_id);
  const start = events.find((event) => event.agents) ?? {};
  const { agents = [], slash_commands: commands = [] } = start;
  return { events, questions, agents, commands, mode: start.permissionMode ?? start.permission_mode ?? '' };
}
