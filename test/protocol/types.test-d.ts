import type * as openai from 'openai/resources/responses/responses';
import { expectTypeOf, test } from 'vitest';
import {
  type EventOf,
  type FunctionCall,
  filePart,
  functionCalls,
  type InputItem,
  imagePart,
  type KnownEvent,
  type ModelResponse,
  type OutputItem,
  type ResponseParams,
  type StreamEvent,
  type UnknownEvent,
  type UnknownTool,
  type WithExtras,
} from '../../src/protocol/index.ts';

declare function send(params: WithExtras<ResponseParams>): void;
declare function create(params: WithExtras<ResponseParams & { stream?: false | null }>): 'response';
declare function create(params: WithExtras<ResponseParams & { stream: true }>): 'stream';
declare const event: StreamEvent;
declare const item: OutputItem;
declare const previous: ModelResponse;

test('events narrow by type, vendor events included', () => {
  switch (event.type) {
    case 'response.output_text.delta':
      expectTypeOf(event.delta).toEqualTypeOf<string>();
      expectTypeOf(event.content_index).toEqualTypeOf<number>();
      expectTypeOf(event.item_id).toEqualTypeOf<string | undefined>();
      break;
    case 'response.shell_call_output_content.delta':
      expectTypeOf(event.delta.stdout).toEqualTypeOf<string | undefined>();
      break;
    case 'error':
      expectTypeOf(event.error?.message ?? event.message).toEqualTypeOf<string | undefined>();
      break;
    case 'acme:trace':
      expectTypeOf(event).toEqualTypeOf<UnknownEvent>();
      expectTypeOf(event.span).toBeUnknown();
  }
  expectTypeOf<EventOf<'response.output_item.done'>['item']>().toEqualTypeOf<OutputItem>();
});

test('items narrow by type', () => {
  if (item.type === 'function_call') expectTypeOf(item).toEqualTypeOf<FunctionCall>();
  expectTypeOf(functionCalls(previous)).toEqualTypeOf<FunctionCall[]>();
});

test('typos and the shapes of Chat Completions are rejected', () => {
  // @ts-expect-error no such event
  if (event.type === 'response.output_txt.delta') return;
  // @ts-expect-error no such item
  if (item.type === 'functon_call') return;
  // @ts-expect-error no such role
  send({ input: [{ role: 'usr', content: 'Hi' }] });
  // @ts-expect-error a known field keeps its type although unknown ones are allowed
  send({ temperature: 'low' });
  // @ts-expect-error function tools are flat
  send({ tools: [{ type: 'function', function: { name: 'weather' } }] });
  // @ts-expect-error image_url is a string
  send({ input: [{ role: 'user', content: [{ type: 'input_image', image_url: { url: 'a' } }] }] });
  // @ts-expect-error a result is text or parts
  send({ input: [{ type: 'function_call_output', call_id: 'c', output: { sunny: true } }] });
});

test('requests compile as people write them', () => {
  const bytes = new Uint8Array();
  send({
    input: [
      { role: 'user', content: 'Hi' },
      { role: 'user', content: [imagePart(bytes, 'image/png'), filePart(bytes, 'a.pdf', 'application/pdf')] },
      { role: 'assistant', content: [{ type: 'output_text', text: 'Hello' }] },
      { type: 'function_call', call_id: 'c', name: 'weather', arguments: '{}' },
      { id: 'msg_1' },
    ],
    tools: [{ type: 'function', name: 'weather', parameters: { type: 'object' } }],
  });
  send({ input: [...previous.output, { type: 'function_call_output', call_id: 'c', output: 'Sunny' }] });
  expectTypeOf<OutputItem>().toExtend<InputItem>();

  const frozen = {
    input: [{ role: 'user', content: [{ type: 'input_text', text: 'Hi' }] }],
    tools: [{ type: 'file_search', vector_store_ids: ['a'] }],
    include: ['file_search_call.results'],
  } as const;
  send(frozen);
});

test('what only some server knows can be sent', () => {
  expectTypeOf(create({ chat_template_kwargs: { enable_thinking: false } })).toEqualTypeOf<'response'>();
  expectTypeOf(create({ top_k: 4, stream: true })).toEqualTypeOf<'stream'>();
  send({ reasoning: { effort: 'ludicrous' }, input: [{ type: 'acme:note', text: 'Hi' }] });
  send({ tools: [{ type: 'acme:search', depth: 2 }, { type: 'x_search' as UnknownTool['type'] }] });
});

test('values typed with the openai package are accepted', () => {
  expectTypeOf(create({} as openai.ResponseCreateParamsNonStreaming)).toEqualTypeOf<'response'>();
  expectTypeOf(create({} as openai.ResponseCreateParamsStreaming)).toEqualTypeOf<'stream'>();
  send({} as openai.ResponseCreateParamsBase);
  send({ input: [] as openai.ResponseOutputItem[] });
  expectTypeOf<openai.ResponseStreamEvent['type']>().toExtend<KnownEvent['type']>();
});
