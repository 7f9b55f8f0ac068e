// The least that a client does by hand: node:http, a split and JSON.parse. It checks, orders and accumulates nothing.
// An import statement would also load everything that node:http exposes lazily, fetch's WebSocket included.

export function connect(baseURL) {
  const { request } = process.getBuiltinModule(baseURL.startsWith('https:') ? 'node:https' : 'node:http');
  const headers = { authorization: 'Bearer bench-key', 'content-type': 'application/json' };
  const post = (body, onText) =>
    new Promise((resolve, reject) => {
      request(`${baseURL}/responses`, { method: 'POST', headers }, (reply) => {
        reply.setEncoding('utf8').on('data', onText).on('end', resolve).on('error', reject);
      })
        .on('error', reject)
        .end(JSON.stringify(body));
    });

  async function respond(params) {
    let text = '';
    let rest = '';
    let response;
    await post(params, (chunk) => {
      const frames = (rest + chunk).split('\n\n');
      rest = frames.pop();
      for (const frame of frames) {
        const event = JSON.parse(frame.slice(frame.indexOf('\ndata: ') + 7));
        if (event.type === 'response.output_text.delta') text += event.delta;
        else if (event.type === 'response.completed') response = event.response;
      }
    });
    return { text, response };
  }

  return {
    stream: () => async (model) => (await respond({ model, input: 'Hello', stream: true })).text,
    create: () => async (model) => {
      let body = '';
      await post({ model, input: 'Hello' }, (chunk) => {
        body += chunk;
      });
      return JSON.parse(body).output[0].content[0].text;
    },
    turn: (tasks) => (model) => tasks.loop(model, respond),
  };
}
