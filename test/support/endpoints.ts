import { collect, message, responseOf } from './wire.ts';

const include = ['reasoning.encrypted_content', 'message.output_text.logprobs'];
const INCLUDE = include.map((name) => `include[]=${name}`).join('&');
const paging = { order: 'asc', limit: 5, after: 'msg_0', include };
const PAGING = `order=asc&limit=5&${INCLUDE}&after=msg_0`;

const request = { model: 'm', input: 'Hi', instructions: 'Be brief.' };
const metadata = { topic: 'tea' };
const items = [{ role: 'user', content: 'Hi' }];

const item = message('Hello');
const response = responseOf([item]);
const list = { object: 'list', data: [item], has_more: false };
const conversation = { id: 'conv_1', object: 'conversation', created_at: 1, metadata };

/** A call to each endpoint, the request that it should make, and a reply. `route` is as the OpenAPI file spells it. */
export const ENDPOINTS = [
  {
    route: 'POST /responses',
    call: (client, options?) => client.create(request, options),
    body: request,
    reply: response,
  },
  {
    route: 'GET /responses/{response_id}',
    call: (client, options?) => client.retrieve('resp_1', { include, ...options }),
    query: INCLUDE,
    reply: response,
  },
  {
    route: 'DELETE /responses/{response_id}',
    call: (client, options?) => client.delete('resp_1', options),
    reply: { id: 'resp_1', object: 'response.deleted', deleted: true },
  },
  {
    route: 'POST /responses/{response_id}/cancel',
    call: (client, options?) => client.cancel('resp_1', options),
    reply: responseOf([], { status: 'cancelled' }),
  },
  {
    route: 'GET /responses/{response_id}/input_items',
    call: (client, options?) => collect(client.inputItems('resp_1', { ...paging, ...options })),
    query: PAGING,
    reply: list,
    result: [item],
  },
  {
    route: 'POST /responses/input_tokens',
    call: (client, options?) => client.countTokens(request, options),
    body: request,
    reply: { object: 'response.input_tokens', input_tokens: 7 },
  },
  {
    route: 'POST /responses/compact',
    call: (client, options?) => client.compact(request, options),
    body: request,
    reply: {
      id: 'resp_2',
      object: 'response.compaction',
      output: [{ type: 'compaction', encrypted_content: 'sealed' }],
    },
  },
  {
    route: 'POST /conversations',
    call: (client, options?) => client.conversations.create({ items, metadata }, options),
    body: { items, metadata },
    reply: conversation,
  },
  {
    route: 'GET /conversations/{conversation_id}',
    call: (client, options?) => client.conversations.retrieve('conv_1', options),
    reply: conversation,
  },
  {
    route: 'POST /conversations/{conversation_id}',
    call: (client, options?) => client.conversations.update('conv_1', { metadata }, options),
    body: { metadata },
    reply: conversation,
  },
  {
    route: 'DELETE /conversations/{conversation_id}',
    call: (client, options?) => client.conversations.delete('conv_1', options),
    reply: { id: 'conv_1', object: 'conversation.deleted', deleted: true },
  },
  {
    route: 'POST /conversations/{conversation_id}/items',
    call: (client, options?) => client.conversations.items.create('conv_1', { items }, { include, ...options }),
    query: INCLUDE,
    body: { items },
    reply: list,
    result: [item],
  },
  {
    route: 'GET /conversations/{conversation_id}/items',
    call: (client, options?) => collect(client.conversations.items.list('conv_1', { ...paging, ...options })),
    query: PAGING,
    reply: list,
    result: [item],
  },
  {
    route: 'GET /conversations/{conversation_id}/items/{item_id}',
    call: (client, options?) => client.conversations.items.retrieve('conv_1', 'msg_1', { include, ...options }),
    query: INCLUDE,
    reply: item,
  },
  {
    route: 'DELETE /conversations/{conversation_id}/items/{item_id}',
    call: (client, options?) => client.conversations.items.delete('conv_1', 'msg_1', options),
    reply: conversation,
  },
].map((endpoint) => {
  const [method, template] = endpoint.route.split(' ');
  const path = template
    .replace('{response_id}', 'resp_1')
    .replace('{conversation_id}', 'conv_1')
    .replace('{item_id}', 'msg_1');
  return { ...endpoint, method, template, url: endpoint.query ? `${path}?${endpoint.query}` : path };
});
