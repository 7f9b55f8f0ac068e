/** Events and frames written out by hand, so that tests of the reader do not rest on our own emitter. */

export const frame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
export const frames = (events) => events.map(frame).join('');
export const numbered = (events) => events.map((event, sequence_number) => ({ ...event, sequence_number }));

export const textPart = (text) => ({ type: 'output_text', text, annotations: [] });
export const message = (text, id = 'msg_1') => ({
  type: 'message',
  id,
  role: 'assistant',
  status: 'completed',
  content: [textPart(text)],
});
export const responseOf = (output = [], fields = {}) => ({
  id: 'resp_1',
  object: 'response',
  status: 'completed',
  output,
  ...fields,
});

export const created = (fields = {}) => ({
  type: 'response.created',
  response: responseOf([], { status: 'in_progress', usage: null, ...fields }),
});
export const completed = (output = [], fields = {}) => ({
  type: 'response.completed',
  response: responseOf(output, fields),
});
export const added = (item, output_index?) => ({ type: 'response.output_item.added', output_index, item });
export const done = (item, output_index?) => ({ type: 'response.output_item.done', output_index, item });

const AT = { item_id: 'msg_1', output_index: 0, content_index: 0 };
export const delta = (text, at = AT) => ({ type: 'response.output_text.delta', ...at, delta: text });

/** A regular stream of one message. Its deltas are events 3 and up. */
export function textEvents(deltas, fields = {}) {
  const text = deltas.join('');
  return numbered([
    created(fields),
    added({ ...message(''), status: 'in_progress', content: [] }, 0),
    { type: 'response.content_part.added', ...AT, part: textPart('') },
    ...deltas.map((each) => delta(each)),
    { type: 'response.output_text.done', ...AT, text },
    { type: 'response.content_part.done', ...AT, part: textPart(text) },
    done(message(text), 0),
    completed([message(text)], fields),
  ]);
}

export async function collect(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

/** The error that a promise rejects with. */
export const failure = (promise) =>
  promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );
