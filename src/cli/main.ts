#!/usr/bin/env node
import { once } from 'node:events';
import { ResponsesError } from '../errors.ts';
import { HELP, readCommandLine } from './command-line.ts';
import { serveBridge } from './serve-bridge.ts';

/** Well within the 10 s that Docker allows before it kills a container. */
const SHUTDOWN_GRACE_MS = 5000;

async function main(): Promise<void> {
  const command = readCommandLine(process.argv.slice(2), process.env);
  if (command === 'help') return console.log(HELP);
  // A log that nobody reads any more is no reason to stop serving.
  process.stdout.on('error', () => {});
  const listener = await serveBridge(command, console.log);
  const stopped = nextStopSignal();
  console.log(`Serving ${listener.url}/v1/responses from ${command.upstreamLabel}`);
  await stopped;
  void nextStopSignal().then(() => listener.close());
  console.log(`Stopping. Open requests have ${SHUTDOWN_GRACE_MS / 1000} s to finish; signal again to drop them.`);
  await listener.close(SHUTDOWN_GRACE_MS);
}

function nextStopSignal(): Promise<unknown> {
  return Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
}

main().catch((error: unknown) => {
  if (!(error instanceof ResponsesError)) throw error;
  console.error(`responses-client: ${error.message}`);
  process.exitCode = 2;
});
