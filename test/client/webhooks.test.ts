import { createHmac } from 'node:crypto';
import OpenAI from 'openai';
import { verifyWebhook } from 'responses-client';
import { describe, expect, test, vi } from 'vitest';
import { failure } from '../support/wire.ts';

const secretOf = (key) => `whsec_${Buffer.from(key).toString('base64')}`;
const [KEY, OLD_KEY] = [Buffer.alloc(32, 0xfb), Buffer.alloc(32, 1)];
const secret = secretOf(KEY);
const event = { id: 'evt_1', object: 'event', type: 'response.completed', created_at: 1, data: { id: 'resp_春' } };
const BODY = JSON.stringify(event, null, 1);

function signed({
  body = BODY,
  keys = [KEY],
  ageSeconds = 0,
  timestamp = Math.round(Date.now() / 1000) - ageSeconds,
} = {}) {
  const sign = (key) => createHmac('sha256', key).update(`wh_1.${timestamp}.${body}`).digest('base64');
  return {
    'webhook-id': 'wh_1',
    'webhook-timestamp': String(timestamp),
    'webhook-signature': keys.map((key) => `v1,${sign(key)}`).join(' '),
  };
}

const changed = (name, change) => {
  const headers = signed();
  return { ...headers, [name]: change(headers[name]) };
};

describe.each([
  ['a genuine delivery', BODY, () => signed(), undefined],
  ['a delivery signed with an old and a new secret', BODY, () => signed({ keys: [OLD_KEY, KEY] }), undefined],
  ['a delivery 4 minutes old', BODY, () => signed({ ageSeconds: 240 }), undefined],
  ['a changed body', BODY.replace('completed', 'failed'), () => signed(), 'invalid_signature'],
  ['a body that was serialised again', JSON.stringify(event), () => signed(), 'invalid_signature'],
  ['a changed id', BODY, () => changed('webhook-id', () => 'wh_2'), 'invalid_signature'],
  ['a changed timestamp', BODY, () => changed('webhook-timestamp', (time) => String(time - 1)), 'invalid_signature'],
  ['a shortened signature', BODY, () => changed('webhook-signature', (text) => text.slice(0, 20)), 'invalid_signature'],
  [
    'a signature of another version',
    BODY,
    () => changed('webhook-signature', (text) => text.replace('v1', 'v2')),
    'invalid_signature',
  ],
  ['a retired secret', BODY, () => signed({ keys: [OLD_KEY] }), 'invalid_signature'],
  ['no headers', BODY, () => ({}), 'invalid_signature'],
  ['a delivery 6 minutes old', BODY, () => signed({ ageSeconds: 360 }), 'stale_timestamp'],
  ['a delivery from the future', BODY, () => signed({ ageSeconds: -360 }), 'stale_timestamp'],
  ['a timestamp that is no number', BODY, () => signed({ timestamp: 'soon' }), 'stale_timestamp'],
])('%s', (_, body, headers, code) => {
  test(code ? `is refused with ${code}` : 'gives its event', async () => {
    const outcome = await verifyWebhook(body, headers(), { secret }).catch((error) => error);
    expect(outcome).toMatchObject(code ? { kind: 'protocol', code } : event);
  });

  test('gets the same verdict from the openai package', async () => {
    const { webhooks } = new OpenAI({ apiKey: 'unused', baseURL: 'http://127.0.0.1:0/v1' });
    expect(
      await webhooks.unwrap(body, headers(), secret).then(
        () => true,
        () => false,
      ),
    ).toBe(!code);
  });
});

test('takes the body and the headers as any framework gives them', async () => {
  const headers = signed();
  const bytes = new TextEncoder().encode(BODY);
  const listed = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toUpperCase(), [value]]));
  expect(await verifyWebhook(Buffer.from(BODY), new Headers(headers), { secret })).toEqual(event);
  expect(await verifyWebhook(bytes.buffer, listed, { secret })).toEqual(event);
});

test('takes several secrets, a plain one, and one from the environment with its line break', async () => {
  expect(await verifyWebhook(BODY, signed(), { secret: [secretOf(OLD_KEY), secret] })).toEqual(event);
  expect(await verifyWebhook(BODY, signed({ keys: ['plain words'] }), { secret: 'plain words' })).toEqual(event);
  vi.stubEnv('OPENAI_WEBHOOK_SECRET', `${secret}\n`);
  expect(await verifyWebhook(BODY, signed())).toEqual(event);
});

test('toleranceMs sets how old a delivery may be', async () => {
  expect(await verifyWebhook(BODY, signed({ ageSeconds: 3000 }), { secret, toleranceMs: 3_600_000 })).toEqual(event);
});

test("passes another API's event through, and refuses a signed body that is no event", async () => {
  const verify = (body) => verifyWebhook(body, signed({ body }), { secret });
  const call = { id: 'evt_2', type: 'realtime.call.incoming', data: { call_id: 'rtc_1' } };
  expect(await verify(JSON.stringify(call))).toEqual(call);
  for (const body of ['', '[]', '{"id":"evt_3","type":"response.failed"}']) {
    expect((await failure(verify(body))).code).toBe('invalid_event');
  }
});

test('refuses a flood of signatures without checking them', async () => {
  const error = await failure(verifyWebhook(BODY, signed({ keys: Array(17).fill(KEY) }), { secret }));
  expect(error).toMatchObject({ code: 'invalid_signature', message: expect.stringContaining('over 16') });
});

test.each([
  [event, { secret }, /raw text or bytes/],
  [BODY, {}, /no webhook secret/],
  [BODY, { secret: '' }, /no webhook secret/],
  [BODY, { secret: [] }, /no webhook secret/],
  [BODY, { secret: 'whsec_' }, /not base64/],
  [BODY, { secret: 'whsec_***' }, /not base64/],
  [BODY, secret, /\{ secret \}/],
  [BODY, { secret, toleranceMs: Number.NaN }, /toleranceMs/],
])("the caller's own mistake is a usage error, not a bad signature (%#)", async (body, options, message) => {
  vi.stubEnv('OPENAI_WEBHOOK_SECRET', '');
  const error = await failure(verifyWebhook(body, signed(), options));
  expect(error).toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
});
