import { ResponsesError } from 'responses-client';
import { type ToolContext, ToolError } from 'responses-client/agent';
import type { McpClient } from './client.ts';

interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

/** The most that a timer holds. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
/** JSON-RPC's code for arguments that a server does not accept. */
const INVALID_PARAMS = -32602;

/**
 * Calls a tool, and gives its raw result. It gives up on a server that stays silent for `idleTimeoutMs`, because the SDK
 * does not notice when a server over HTTP dies in the middle of a call.
 */
export async function callTool(
  client: McpClient,
  params: { name: string; arguments: Record<string, unknown> },
  { signal, progress: report, idleTimeoutMs }: Pick<ToolContext, 'signal' | 'progress'> & { idleTimeoutMs: number },
): Promise<unknown> {
  const idle = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let hasEnded = false;
  const restartTimer = (): void => {
    clearTimeout(timer);
    if (hasEnded) return;
    timer = setTimeout(() => idle.abort(silenceError(idleTimeoutMs)), Math.min(idleTimeoutMs, LONGEST_TIMEOUT_MS));
  };
  const options = {
    signal: AbortSignal.any([signal, idle.signal]),
    // Unless it is told a time, the SDK gives up after 60 seconds, whatever `toolTimeoutMs` says.
    timeout: LONGEST_TIMEOUT_MS,
    onprogress({ progress, total, message }: Progress): void {
      restartTimer();
      report({ progress, ...(total !== undefined && { total }), ...(message !== undefined && { message }) });
    },
  };
  // Version 1 takes a schema second. A spy hides the count of parameters, and a wrapper hides the other methods.
  const isVersion2 = client.callTool.length === 2 || 'getNegotiatedProtocolVersion' in client;
  restartTimer();
  try {
    return await Reflect.apply(client.callTool, client, isVersion2 ? [params, options] : [params, undefined, options]);
  } catch (error) {
    idle.signal.throwIfAborted();
    // Some servers reject bad arguments outright, with no result. The model can correct those, if it is told.
    const isAboutArguments = error instanceof Error && 'code' in error && error.code === INVALID_PARAMS;
    throw isAboutArguments ? new ToolError(error.message, { cause: error }) : error;
  } finally {
    hasEnded = true;
    clearTimeout(timer);
  }
}

function silenceError(ms: number): ToolError {
  const fact = `The MCP server said nothing for ${ms} ms.`;
  const cause = new ResponsesError(`${fact} If it needs longer, raise idleTimeoutMs of mcpTools().`, {
    kind: 'timeout',
  });
  return new ToolError(`${fact} The call may or may not have taken effect.`, { cause });
}
