import type { Open } from './open.ts';

/** How far along an item is. The values after `incomplete` belong to tools. */
export type ItemStatus = Open<
  'in_progress' | 'completed' | 'incomplete' | 'failed' | 'searching' | 'interpreting' | 'generating' | 'calling'
>;

/** What any item can carry. */
export interface ItemBase {
  /** The server's name for the item. Some servers leave it out or change it mid-stream. */
  id?: string | null | undefined;
  /** How far along the item is. */
  status?: ItemStatus | null | undefined;
  /** Who made the item, on servers that record it. */
  created_by?: string | undefined;
}

/** A tool call, or the result of one. */
export interface CallBase extends ItemBase {
  /** Pairs a call with its result. Not the same as `id`. */
  call_id: string;
}

/** A call that a program written by the model can make too, or the result of one. */
export interface ProgrammableCall extends CallBase {
  /** Who made the call: the model itself, or the program named by `caller_id`. */
  caller?: { type: 'direct' } | { type: 'program'; caller_id: string } | null;
}

/** Which side runs a tool. */
export type Execution = Open<'client' | 'server'>;
