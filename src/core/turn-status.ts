/**
 * How a turn ended.
 *
 * - `completed`: the model answered.
 * - `incomplete`: a response stopped early, most often at the token limit.
 * - `awaiting_approval`: the calls in `pending` wait for `decide()`.
 * - `max_steps`: the model was still calling tools. `send()` with no input lets it go on.
 * - `stopped`: `prepareStep` ended the turn. `send()` with no input lets it go on.
 */
export type TurnStatus = 'completed' | 'incomplete' | 'awaiting_approval' | 'max_steps' | 'stopped';
