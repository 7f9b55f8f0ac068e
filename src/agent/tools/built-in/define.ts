import { definedFields } from '../../../core/json.ts';
import { checkOptionNames, noSuchOption } from '../../../core/option-checks.ts';
import { usageError } from '../../../errors.ts';
import { functionFor, hasTwoForms } from '../../../protocol/built-ins-as-functions.ts';
import type { ApplyPatchTool, FunctionTool, ShellTool, Tool, ToolSearchTool } from '../../../protocol/tools.ts';
import { prepareSchema } from '../../../schema/prepare.ts';
import type { Schema } from '../../../schema/types.ts';
import { schemaInput } from '../call-input.ts';
import type { ToolHandler } from '../handler.ts';
import type { ToolOptions } from '../tool-options.ts';
import { BuiltInHandler } from './handler.ts';
import type { PatchToolOptions, ShellToolOptions, ToolSearchOptions } from './options.ts';
import { patchTool } from './patch.ts';
import { shellTool } from './shell.ts';
import { SEARCH_DESCRIPTION, SEARCH_PARAMETERS, toolSearch } from './tool-search.ts';

export type AnyBuiltInOptions = ShellToolOptions | PatchToolOptions | ToolSearchOptions<Schema>;

type Behaviour = Omit<ToolOptions<unknown, unknown>, 'name'>;

/** The parts of a `DefinedTool`. */
export interface BuiltInParts {
  definition: FunctionTool | ShellTool | ApplyPatchTool | ToolSearchTool;
  builtIn: true;
  handler: ToolHandler;
  handlerAmong?: (offered: readonly Tool[]) => ToolHandler;
}

const FIXED_NAME = new Map([['name', 'A built-in tool is named after its type. Leave the name out.']]);

export function isBuiltInType(type: unknown): type is AnyBuiltInOptions['type'] {
  return hasTwoForms(type) || type === 'tool_search';
}

/** `shared` are the options that every tool takes. */
export function defineBuiltIn(options: AnyBuiltInOptions, shared: readonly string[]): BuiltInParts {
  const owner = `The tool ${options.type}`;
  const own = options.type === 'tool_search' ? ['parameters'] : ['native', 'allowed_callers'];
  checkOptionNames(options, { owner, known: [...shared, ...own], remedies: FIXED_NAME });
  // Its functions only ever get what the tool's own input has produced.
  const behaviour = options as Behaviour;
  if (behaviour.output?.render) {
    throw noSuchOption(owner, 'output.render', 'The API fixes the form of its result. Change that in execute.');
  }
  return options.type === 'tool_search' ? defineSearch(options, behaviour) : defineTwoForm(options, behaviour);
}

function defineTwoForm(options: ShellToolOptions | PatchToolOptions, behaviour: Behaviour): BuiltInParts {
  const { type, native = false, description, allowed_callers } = options;
  if (typeof native !== 'boolean') throw usageError(`native of the tool ${type} must be true or false.`);
  if (native && description !== undefined) {
    throw usageError(`The native ${type} tool has no description. Put that text in the thread's instructions.`);
  }
  const definition = { ...(native ? { type } : functionFor(type)), ...definedFields({ description, allowed_callers }) };
  const guarded = { ...behaviour, needsApproval: behaviour.needsApproval ?? true };
  const handler =
    type === 'shell'
      ? new BuiltInHandler(definition, shellTool(), guarded)
      : new BuiltInHandler(definition, patchTool(), guarded);
  return { definition, builtIn: true, handler };
}

function defineSearch(options: ToolSearchOptions<Schema>, behaviour: Behaviour): BuiltInParts {
  const { description = SEARCH_DESCRIPTION, parameters = SEARCH_PARAMETERS } = options;
  // The tool has no `strict` field, so its schema is not converted to strict mode.
  const schema = prepareSchema(parameters, { strict: false });
  const definition: ToolSearchTool = {
    type: 'tool_search',
    execution: 'client',
    description,
    parameters: schema.jsonSchema,
  };
  const handlerAmong = (offered: readonly Tool[]): ToolHandler =>
    new BuiltInHandler(definition, toolSearch(schemaInput(schema), offered), behaviour);
  return { definition, builtIn: true, handler: handlerAmong([]), handlerAmong };
}
