import { Chat } from '@ai-sdk/react';
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses, validateUIMessages } from 'ai';
import { chatMessages, chatTurn, LiveTurns, pipeResponse, relayTurn } from 'responses-client/relay';
import { expect, vi } from 'vitest';
import { setup } from '../agent/setup.ts';
import { loopback } from '../support/loopback.ts';

const plain = (value) => JSON.parse(JSON.stringify(value));

/**
 * A server as docs/use-chat.md describes it, on loopback. It restores its thread for every request. With `live`, turns
 * outlive their pages. `files` are served by their paths.
 */
export async function chatApp(script, { live = false, results, files = {}, turnOptions, ...threadOptions } = {}) {
  const model = setup(script, threadOptions);
  let saved = JSON.stringify(model.thread);
  const onCheckpoint = (thread) => (saved = JSON.stringify(thread));
  const load = () => model.restore(saved, { onCheckpoint });
  const messages = () => plain(chatMessages(load().transcript({ results })));
  const turns = new LiveTurns();
  const name = { owner: 'ann', id: 'chat' };
  const options = { protocol: 'ai-sdk', results };
  const app = { ...model, load, messages, turn: undefined, stop: () => turns.stop(name) };

  async function answer({ method, url, body }) {
    if (files[url]) return new Response(files[url].body, { headers: { 'content-type': files[url].type } });
    if (url === '/api/messages') return Response.json(messages());
    if (method === 'GET') return url.endsWith('/stream') ? turns.follow(name) : new Response(null, { status: 404 });
    const begin = () => (app.turn = chatTurn(load(), body, turnOptions));
    if (live) return turns.start(name, begin, options);
    try {
      return relayTurn(begin(), options);
    } catch (error) {
      return new Response(error.message, { status: 400 });
    }
  }
  const web = await loopback((response, request) => pipeResponse(response, answer(request)));
  const { origin } = new URL(web.baseURL);

  /** Opens a page, with the messages that the server has now. */
  function open(chatOptions = {}) {
    const reasons = [];
    const chat = new Chat({
      id: 'chat',
      messages: messages(),
      transport: new DefaultChatTransport({ api: `${origin}/api/chat` }),
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
      onFinish: ({ finishReason }) => reasons.push(finishReason),
      ...chatOptions,
    });
    const parts = () => plain(chat.lastMessage.parts);
    return Object.assign(chat, {
      reasons,
      parts,
      shown: () => parts().map(shapeOf),
      /** Answers the waiting calls in order, each with `true` or the reason for rejecting it, and waits for the turn. */
      async decide(...verdicts) {
        const turnsBefore = reasons.length;
        for (const [index, { approval }] of parts()
          .filter(({ state }) => state === 'approval-requested')
          .entries()) {
          const verdict = verdicts[index];
          const reason = verdict === true ? undefined : verdict;
          await chat.addToolApprovalResponse({ id: approval.id, approved: verdict === true, reason });
        }
        await until(() => expect(reasons.length).toBeGreaterThan(turnsBefore));
      },
      /** Checks that a reload would change nothing but the record of the user's verdicts, which only the page has. */
      async matchesReload() {
        await validateUIMessages({ messages: messages() });
        const withoutVerdicts = (all) =>
          JSON.parse(JSON.stringify(all, (key, value) => (key === 'approval' ? undefined : value)));
        expect(withoutVerdicts(chat.messages)).toEqual(withoutVerdicts(messages()));
      },
    });
  }
  return Object.assign(app, { origin, open, web, posts: () => web.requests.filter(({ method }) => method === 'POST') });
}

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

function shapeOf(part) {
  if (part.type.startsWith('tool-')) return `${part.type.slice(5)} ${part.state}`;
  return part.type === 'text' ? part.text : part.type;
}
