// The least that any client must do: node:http, a split and JSON.parse. It checks, orders and accumulates nothing.
// An import statement would also load everything that node:http exposes lazily, fetch's WebSocket included.
const { request } = process.getBuiltinModule('node:http');

export function connect(baseURL) {
  const headers = { authorization: 'Bearer bench-key', 'content-type': 'application/json' };
  const post = (body, onText) =>
    new Promise((resolve, reject) => {
      request(`${baseURL}/responses`, { method: 'POST', headers }, (reply) => {
        reply.setEncoding('utf8').on('data', onText).on('end', resolve).on('error', reject);
      })
        .on('error', reject)
        .end(JSON.stringify(body));
    });
  return {
    async stream(model) {
      let text = '';
      let rest = '';
      await post({ model, input: 'Hello', stream: true }, (chunk) => {
        const frames = (rest + chunk).split('\n\n');
        rest = frames.pop();
        for (const frame of frames) {
          const event = JSON.parse(frame.slice(frame.indexOf('\ndata: ') + 7));
          if (event.type === 'response.output_text.delta') text += event.delta;
        }
      });
      return text;
    },
    async create(model) {
      let body = '';
      await post({ model, input: 'Hello' }, (chunk) => {
        body += chunk;
      });
      return JSON.parse(body).output[0].content[0].text;
    },
  };
}
