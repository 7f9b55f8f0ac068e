/** A connected `Client` of `@modelcontextprotocol/client` 2 or `@modelcontextprotocol/sdk` 1, or anything of its shape. */
export interface McpClient {
  /** Gives one page of the server's tools. */
  listTools(
    params?: { cursor?: string },
    options?: { signal?: AbortSignal },
  ): Promise<{ tools: readonly McpToolInfo[]; nextCursor?: string | undefined }>;
  /** Takes its options second, as version 2 does, if it declares two parameters. Otherwise it takes them third. */
  callTool(params: { name: string; arguments?: Record<string, unknown> }, ...rest: never[]): Promise<unknown>;
}

/** A tool as its server lists it. All of it is the server's own claim, which nothing has checked. */
export interface McpToolInfo {
  /** The server's name for it, without your `prefix`. */
  name: string;
  /** A name for people. */
  title?: string | undefined;
  /** What it does, for the model to read. */
  description?: string | undefined;
  /** The JSON Schema of its arguments. */
  inputSchema: object;
  /** What the server says of its effects. A tool that is marked read-only can still reveal or change anything. */
  annotations?:
    | {
        title?: string | undefined;
        readOnlyHint?: boolean | undefined;
        destructiveHint?: boolean | undefined;
        idempotentHint?: boolean | undefined;
        openWorldHint?: boolean | undefined;
      }
    | undefined;
  /** With `taskSupport: 'required'` it runs only as an MCP task, and is not offered. */
  execution?: { taskSupport?: string | undefined } | undefined;
}
