// How to start Claude Code, and its wire format, the Messages API.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

import { newsOf, textOf } from './model.mjs';
import { nativeFile } from './process.mjs';
import { INITIALIZE, STREAM_ARGS, agentInput, runStream } from './stream.mjs';

export const ENDPOINT = /^\/v1\/messages$/;
export const LAUNCHED = /^Async agent launched/;
export const agentCall = (...job) => ({ tool: 'Agent', input: agentInput(...job) });

function prepare(plan, url) {
  if (plan.trust) {
    const projects = { [process.cwd()]: { hasTrustDialogAccepted: true } };
    fs.writeFileSync(path.join(process.env.HOME, '.claude.json'), JSON.stringify({ projects }));
  }
  const env = {
    ANTHROPIC_API_KEY: 'dummy',
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTO_COMPACT: '1',
    ENABLE_TOOL_SEARCH: 'false', // Otherwise some tools are deferred, and missing from requests.
  };
  return { program: [nativeFile(plan, '@anthropic-ai/claude-code-*/claude')], env };
}

const sessionArgs = (plan) => [
  ...['--print', '--verbose', '--no-session-persistence'],
  ...(plan.mode_from_settings ? [] : ['--permission-mode', plan.mode ?? 'default']),
  ...STREAM_ARGS,
  ...(plan.says_yes ? ['--permission-prompt-tool', 'stdio'] : []),
  ...['--allowedTools', 'Glob,Grep'], // Otherwise they are hidden from an agent that has Bash.
  ...(plan.trust ? [] : ['--strict-mcp-config', '--settings', '{"disableAllHooks":true}']),
];

export async function converse(plan, model) {
  const { events, ...loaded } = await runStream(plan, prepare(plan, model.url), sessionArgs(plan), [INITIALIZE]);
  // The answer to the first request has the agents' descriptions.
  const described = events.find(({ type }) => type === 'control_response')?.response.response.agents ?? [];
  return { ...loaded, listings: Object.fromEntries(described.map(({ name, description }) => [name, { description }])) };
}

export function readRequest({ model, system, messages, tools = [] }) {
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
  // The list of skills follows the user's first message, in a message of its own.
  const firstReply = messages.findIndex(({ role }) => role === 'assistant');
  const opening = firstReply < 0 ? messages : messages.slice(0, firstReply);
  return {
    model,
    system: textOf(system),
    text: opening.map(({ content }) => textOf(content)).join('\n'),
    news: newsOf(messages),
    tools: tools.map(({ name }) => name),
    results: results.map((result) => ({ id: result.tool_use_id, text: textOf(result.content) })),
  };
}

export function writeReply({ model, stream }, { text, calls }) {
  const content = calls?.map(({ id, tool, input }) => ({ type: 'tool_use', id, name: tool, input })) ?? [{ type: 'text', text }];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage };
  const stop = { stop_reason: calls ? 'tool_use' : 'end_turn' };
  if (!stream) return JSON.stringify({ ...message, ...stop, content });

  const event = (type, data) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
  const blocks = content.flatMap((block, index) => {
    const [empty, delta] = calls
      ? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
      : [{ text: '' }, { type: 'text_delta', text }];
    return [
      event('content_block_start', { index, content_block: { ...block, ...empty } }),
      event('content_block_delta', { index, delta }),
      event('content_block_stop', { index }),
    ];
  });
  const start = event('message_start', { message: { ...message, content: [] } });
  return [start, ...blocks, event('message_delta', { delta: stop, usage }), event('message_stop')].join('');
}
