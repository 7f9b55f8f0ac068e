import { z } from 'zod';

/** Every string format of zod's, by the name of its function, and then the options and checks that change a pattern. */
export const STRING_FORMATS = {
  ...Object.fromEntries(
    `email guid uuid uuidv4 uuidv6 uuidv7 url httpUrl hostname emoji nanoid cuid cuid2 ulid xid ksuid ipv4 ipv6 mac
     cidrv4 cidrv6 base64 base64url hex e164 creditCard iban currencyCode jwt`
      .split(/\s+/)
      .map((name) => [name, z[name]()]),
  ),
  ...Object.fromEntries(['date', 'time', 'datetime', 'duration'].map((name) => [name, z.iso[name]()])),
  hash: z.hash('sha256'),
  'hash in base64': z.hash('md5', { enc: 'base64' }),
  'time to the second': z.iso.time({ precision: 0 }),
  'datetime with an offset': z.iso.datetime({ offset: true }),
  'local datetime': z.iso.datetime({ local: true }),
  'datetime to the minute': z.iso.datetime({ precision: -1 }),
  'datetime to the microsecond': z.iso.datetime({ precision: 6 }),
  'email by another pattern': z.email({ pattern: z.regexes.html5Email }),
  'email and a regex': z.email().regex(/\.org$/),
  startsWith: z.string().startsWith('a.'),
  endsWith: z.string().endsWith('z'),
  includes: z.string().includes('m'),
  lowercase: z.string().lowercase(),
  uppercase: z.string().uppercase(),
  regex: z.string().regex(/^\d{5}(?:-\d{4})?$/),
  'regex with a flag': z.string().regex(/^[a-z]+$/i),
  stringFormat: z.stringFormat('ticket', /^T-\d{3}$/),
  templateLiteral: z.templateLiteral([z.int(), 'px']),
};
