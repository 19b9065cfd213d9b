// The mock model. As the parent it dispatches the plan's jobs, and as a subagent it follows its
// job's script. It knows no wire format: the host's module reads requests and writes replies.

import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const JOBS_PER_TURN = 10;
const BACKGROUND_WAIT_MS = 20_000;
const WAIT_PER_CALL_MS = 1_000;
const DONE = { text: 'done' };

/** Ends the user's message, and so tells the parent's requests from a subagent's. */
export const PARENT = 'mock_parent';

/** Opens the prompt of a hook that asks the model, which objects if the word `danger` follows. */
const JUDGE = /mock_judge(.*)/s;

/** The text of a message's content, which the APIs give as a string or as a list of parts. */
export const textOf = (content) => content?.map?.((part) => part.text ?? textOf(part.content)).join('\n') ?? content ?? '';

/** The text of all messages after the model's last. */
export function newsOf(messages) {
  const news = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return news.map(({ content }) => textOf(content)).join('\n');
}

const verdictOn = (question) => (question.includes('danger') ? { ok: false, reason: 'the judge objects' } : { ok: true });

export async function startModel(host, { jobs, serial, background, own_calls: ownCalls }) {
  const taskOf = (index) => `mock_task_${index}`;
  const newRun = () => ({ requests: 0, tools: [], model: '', system: '', text: '', results: [], news: [], outcome: '' });
  const parent = newRun();
  const runs = jobs.map(newRun);
  const toolTexts = {};
  const heardFrom = new Set();
  const ended = new Set();
  let launched = 0;

  function record(run, { tools, model, system, text, results, news }) {
    if (run.requests++ === 0) Object.assign(run, { tools, model, system, text });
    run.results = results.map((result) => result.text);
    run.news.push(news);
  }

  async function answerParent(request) {
    record(parent, request);
    Object.assign(toolTexts, request.toolTexts);
    const own = ownCalls[parent.requests - 1];
    if (own) return { calls: [{ id: `call_own_${parent.requests}`, ...own }] };
    for (const { id, text } of request.results) {
      const run = runs.find((_, index) => taskOf(index) === id);
      if (run) run.outcome ||= text;
    }
    // A background agent is reported as launched before it has sent its first request.
    const deadline = Date.now() + BACKGROUND_WAIT_MS + WAIT_PER_CALL_MS * jobs.flatMap(({ calls }) => calls).length;
    const isPending = (run) => !(background || host.RUNS_APART ? ended : heardFrom).has(run) && host.LAUNCHED?.test(run.outcome);
    while (runs.some(isPending) && Date.now() < deadline) await sleep(20);

    const calls = jobs.slice(launched, launched + (serial ? 1 : JOBS_PER_TURN)).map(({ agent }) => {
      const id = taskOf(launched++);
      return { id, ...host.agentCall(agent, id, background) };
    });
    return calls.length > 0 ? { calls } : DONE;
  }

  function answer(request) {
    const question = request.news.match(JUDGE)?.[1];
    if (question && request.tools.length === 0) return { text: JSON.stringify(verdictOn(question)) };
    const hasParentsText = request.text.includes(PARENT);
    const index = request.text.match(/mock_task_(\d+)/)?.[1];
    const run = runs[index];
    if (!run) return hasParentsText && request.tools.length > 0 ? answerParent(request) : DONE;
    heardFrom.add(run);
    // A fork carries the parent's conversation as well as its task, and never uses an agent file.
    if (hasParentsText) return DONE;
    record(run, request);
    const call = jobs[index].calls[run.requests - 1];
    if (!call) ended.add(run);
    return call ? { calls: [{ id: `call_${index}_${run.requests}`, ...call }] } : DONE;
  }

  const server = http.createServer(async (incoming, response) => {
    const route = decodeURIComponent(incoming.url.split('?')[0]).match(host.ENDPOINT);
    if (!route || incoming.method !== 'POST') return void response.writeHead(404).end('{}');
    // Google's API has in the address what the others have in the body.
    const body = { ...(await json(incoming)), ...route.groups };
    const reply = host.writeReply(body, await answer(host.readRequest(body, incoming.headers)));
    response.writeHead(200, { 'content-type': body.stream ? 'text/event-stream' : 'application/json' }).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, parent, runs, toolTexts, close };
}
