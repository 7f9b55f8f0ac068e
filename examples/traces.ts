// The spans of one turn, printed as a tree. Run: npx tsx examples/traces.ts
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { openTelemetry } from 'responses-client/otel';
import { reply, scriptedServer } from 'responses-client/testing';

// An application usually has these from `new NodeSDK().start()`.
const exporter = new InMemorySpanExporter();
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
const tracer = trace.getTracer('shop');

const server = scriptedServer([reply.functionCall('find_order'), 'Your order left this morning.']);
const client = new ResponsesClient({ ...server.clientOptions, middleware: [openTelemetry({ agentName: 'support' })] });
const findOrder = defineTool({
  name: 'find_order',
  execute() {
    tracer.startSpan('SELECT orders').end();
    return 'Shipped at 08:10.';
  },
});

await tracer.startActiveSpan('POST /chat', async (span) => {
  await new Thread(client, { model: 'scripted', tools: [findOrder] }).send('Where is my order?').final();
  span.end();
});

function print(parentId: string | undefined, indent: string): void {
  for (const span of exporter.getFinishedSpans().filter((each) => each.parentSpanContext?.spanId === parentId)) {
    const tokens = span.attributes['gen_ai.usage.input_tokens'];
    console.log(`${indent}${span.name}${tokens ? ` (${tokens} tokens in)` : ''}`);
    print(span.spanContext().spanId, `${indent}  `);
  }
}
print(undefined, '');
