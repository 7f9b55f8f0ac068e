import type { JsonObject } from '../../core/json.ts';
import { isObject } from '../../core/json.ts';
import { callbackError, ResponsesError, usageError } from '../../errors.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type {
  AroundResponse,
  Middleware,
  ModelRequest,
  ToolCallInfo,
  ToolOutcome,
  TurnInfo,
  TurnOutcome,
} from './types.ts';

type Layer<Input, Result> = (input: Input, next: (input?: Input) => Promise<Result>) => Promise<Result>;

/** Middleware sorted by what it runs around, outermost first. */
export interface Layers {
  /** What the layers were made from. */
  middleware: readonly Middleware[];
  response: readonly Layer<ModelRequest, ModelResponse>[];
  turn: readonly Layer<TurnInfo, TurnOutcome>[];
  tool: readonly Layer<ToolCallInfo, ToolOutcome>[];
}

export const NO_LAYERS: Layers = { middleware: [], response: [], turn: [], tool: [] };

/** `outer`, with `middleware` inside it. Throws a `usage` error for anything that would never be called. */
export function addLayers(outer: Layers, middleware: readonly Middleware[] | undefined): Layers {
  if (middleware == null) return outer;
  if (!Array.isArray(middleware)) throw usageError('middleware must be a list, such as [mine].');
  const parts = middleware.map(partsOf);
  // They are bound because a middleware can be an instance of a class, with state of its own.
  return {
    middleware: outer.middleware.concat(middleware),
    response: outer.response.concat(parts.flatMap((each) => each.response?.bind(each) ?? [])),
    turn: outer.turn.concat(parts.flatMap((each) => each.turn?.bind(each) ?? [])),
    tool: outer.tool.concat(parts.flatMap((each) => each.tool?.bind(each) ?? [])),
  };
}

function partsOf(middleware: Middleware, index: number): Exclude<Middleware, AroundResponse> {
  if (typeof middleware === 'function') return { response: middleware };
  const given = [middleware?.response, middleware?.turn, middleware?.tool].filter((part) => part !== undefined);
  if (given.length > 0 && given.every((part) => typeof part === 'function')) return middleware;
  throw usageError(
    `middleware[${index}] must be a function (request, next), or an object with a response, turn or tool function.`,
  );
}

/** Runs `layers` around `work`. `isResult` tells whether a layer has returned what it should. */
export function runLayers<Input, Result>(
  layers: readonly Layer<Input, Result>[],
  input: Input,
  work: (input: Input) => Promise<Result>,
  isResult: (value: JsonObject) => boolean,
): Promise<Result> {
  const run = async (depth: number, given: Input): Promise<Result> => {
    const layer = layers[depth];
    if (!layer) return work(given);
    try {
      const result = await layer(given, (changed = given) => run(depth + 1, changed));
      if (isObject(result) && isResult(result)) return result;
    } catch (thrown) {
      throw callbackError('A middleware', thrown);
    }
    throw new ResponsesError('A middleware gave no result. Return what next() gives, or a value of the same shape.', {
      kind: 'callback',
    });
  };
  return run(0, input);
}
