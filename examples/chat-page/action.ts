import { z } from 'zod';

/** All that a page may ask for. It never sends history, a role or an address for the model's server to fetch. */
export const Action = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('send'),
    text: z.string().trim().min(1).max(10_000),
    image: z
      .string()
      .regex(/^data:image\/(png|jpeg|webp|gif);base64,/)
      .optional(),
  }),
  z.object({ type: z.enum(['approve', 'reject', 'retry']), key: z.string() }),
]);

export type Action = z.infer<typeof Action>;
