// A support chat on Hono and React. It serves until it is stopped.
// npm start --prefix examples/chat-page   (PORT chooses the port, and workers with one REDIS_URL share their turns)
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { createClient } from '@redis/client';
import { build } from 'esbuild';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getCookie, setCookie } from 'hono/cookie';
import { csrf } from 'hono/csrf';
import { secureHeaders } from 'hono/secure-headers';
import { LiveTurns } from 'responses-client/relay';
import { Action } from './action.ts';
import { act, load, results } from './chat.ts';

const { REDIS_URL: url, PORT = 3000 } = process.env;
const onError = (error: Error) => console.error(error.message);
const redis = url ? await createClient({ url }).on('error', onError).connect() : undefined;
const turns = new LiveTurns({ redis });

const chat = new Hono<{ Variables: { name: { owner: string; id: string } } }>();
// A random cookie stands in for your login. The owner never comes from the URL, so a link to a chat shows a stranger nothing.
chat.use(async (c, next) => {
  const owner = getCookie(c, 'customer');
  if (!owner) return c.text('Open the page first.', 401);
  c.set('name', { owner, id: c.req.param('id') ?? '' });
  await next();
});
chat.get('/', async (c) => c.json((await load(c.var.name)).transcript({ results })));
chat.get('/turn', (c) => turns.follow(c.var.name));
chat.delete('/turn', async (c) => c.json({ stopped: await turns.stop(c.var.name) }));
chat.post('/turn', bodyLimit({ maxSize: 8 * 2 ** 20 }), async (c) => {
  const { data: action } = Action.safeParse(await c.req.json().catch(() => undefined));
  if (!action) return c.text('The body is no action.', 400);
  return turns.start(c.var.name, async () => act(await load(c.var.name), action), { results, onError });
});

const folder = join(import.meta.dirname, 'page');
const read = (name: string) => readFile(join(folder, name), 'utf8');
const { outputFiles } = await build({
  entryPoints: [join(folder, 'main.tsx')],
  bundle: true,
  minify: true,
  write: false,
});

const app = new Hono();
app.use(csrf(), secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'self'"], imgSrc: ['data:'] } }));
app.route('/chats/:id', chat);
app.get('/page.js', (c) => c.body(outputFiles[0]?.text ?? '', 200, { 'content-type': 'text/javascript' }));
app.get('/page.css', async (c) => c.body(await read('page.css'), 200, { 'content-type': 'text/css' }));
app.get('/', async (c) => {
  if (!getCookie(c, 'customer')) setCookie(c, 'customer', crypto.randomUUID(), { httpOnly: true, sameSite: 'Lax' });
  return c.req.query('chat') ? c.html(await read('index.html')) : c.redirect(`/?chat=${crypto.randomUUID()}`);
});

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(PORT) }, ({ port }) => {
  console.log(`Open http://127.0.0.1:${port}/ and press Ctrl+C here to stop.`);
});
