import type { ResponsesError } from '../../errors.ts';
import type { Omission } from './steps.ts';

/** A request field that the thread sets unless the caller has. */
export type DefaultField = 'include' | 'store';

/** Everything that a server's rejection of a request might be about. */
export interface Rejection {
  /** The response that was chained to: `expired` if only it is gone, `unsupported` if chaining cannot work here. */
  chain: 'expired' | 'unsupported' | undefined;
  fields: DefaultField[];
  /** What leaving out could help, least loss first. */
  omissions: Omission[];
}

// Few of these rejections have a code, so their wording is all there is to go by. A false match costs one request.
const UNKNOWN_ITEM = /item with id/i;
const UNPAIRED_CALL = /no tool (call|output) found/i;
const LOST_CHAIN = [/previous[_ ]response|response with id/i, UNPAIRED_CALL];
const SIGNS: [Omission, RegExp[]][] = [
  [
    'reasoning',
    [
      // Ciphertext that is not this server's, or reasoning apart from what it led to.
      /encrypted|\breasoning['` ]+(item|was|content)|type 'reasoning'/i,
      // Ids that it did not issue, or no longer holds.
      UNKNOWN_ITEM,
      /duplicate item|id that begins|input\[\d+\]\.(id|status)/i,
      // Fields of another server's items.
      /item\['content'\]|(unknown_parameter|above_max_length) input\[/i,
    ],
  ],
  [
    'hosted',
    [/type of 'item'|input item type|input\[\d+\]\.type/i, /required 'reasoning' item/i, UNKNOWN_ITEM, UNPAIRED_CALL],
  ],
  ['media', [/output of tool call|input\[\d+\]\.output|image|invalid_file/i]],
];

/** `undefined` for a failure that is not about what the request held. */
export function readRejection({
  kind,
  status = 400,
  code = '',
  param = '',
  message,
}: ResponsesError): Rejection | undefined {
  if ((kind !== 'http' && kind !== 'failed') || ![400, 404, 422].includes(status)) return undefined;
  const complaint = `${code} ${param} ${message}`;
  const shows = (signs: RegExp[]): boolean => signs.some((sign) => sign.test(complaint));
  const refuses = (field: DefaultField): boolean =>
    shows([new RegExp(`^\\S* ${field}\\b`), new RegExp(`['"\`]${field}['"\`].* (not |un)supported`)]);
  const chainLoss = shows([/not.found/i]) ? 'expired' : 'unsupported';
  // A complaint about another field, such as `reasoning.effort`, is not about the history.
  const aboutInput = param === '' || param.startsWith('input');
  return {
    chain: shows(LOST_CHAIN) ? chainLoss : undefined,
    fields: (['include', 'store'] as const).filter(refuses),
    omissions: aboutInput ? SIGNS.filter(([, signs]) => shows(signs)).map(([omission]) => omission) : [],
  };
}
