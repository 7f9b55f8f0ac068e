import fc from 'fast-check';
import { expect, test } from 'vitest';
import { portablePattern } from '../../../src/schema/strict/portable-pattern.ts';

test.each([
  ['^[0-9]{5}$', '^[0-9]{5}$'],
  ['^[a-zA-Z0-9_-]{1,64}$', '^[a-zA-Z0-9_-]{1,64}$'],
  ['^\\d+(?:\\.\\d{2})?$', '^[0-9]+(\\.[0-9]{2})?$'],
  ['^[\\w\\-.]+\\/\\w$', '^[.0-9A-Z_a-z-]+/[0-9A-Z_a-z]$'],
  ['^a\\.?$', '^a(\\.)?$'],
  ['^(a|b\\$)$', '^(a|b\\$)$'],
])('%s is sent as %s', (pattern, sent) => {
  expect(portablePattern(pattern)).toBe(sent);
});

test.each(
  String.raw`a ^a a$ ^a\$ ^$ ^a$|^b$ ^a|b$ ^(a|)$ ^.+$ ^[^,]+$ ^\s$ ^\D$ ^[\s]$ ^\p{L}$ ^\bword$ ^(a)\1$ ^(?=a)a$
    ^(?<n>a)$ ^a+?$ ^(a*)*$ ^a{0}$ ^a{5000}$ ^(a{50}){50}$ ^"$ ^\\$ ^[!-~]$ ^é$ ^[é]$ ^\u0041$ ^{a}$ ^(a$ ^a)$ ^[a$`.split(
    /\s+/,
  ),
)('%s is not sent', (pattern) => {
  expect(portablePattern(pattern)).toBeUndefined();
});

test('a pattern that is sent matches the same strings as the one that was written', () => {
  const atoms = String.raw`a 1 - \- \. \d \w [a-c] [\d.] [\w-.] [a\-c] [+--] [\^a] [a^] [&&a] (?:a|1) (a?b) \/ \$ . | ( )`;
  const piece = fc.tuple(fc.constantFrom(...atoms.split(' ')), fc.constantFrom('', '', '?', '+', '*', '{2}', '{0,2}'));
  const pattern = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => `^${pieces.flat().join('')}$`);
  const characters = ['', ...'ab1-.,_^&/$Z'];
  const texts = characters.flatMap((first) => characters.map((second) => first + second));
  const isSame = fc.property(pattern, (written) => {
    const sent = portablePattern(written);
    fc.pre(sent !== undefined);
    const matchesOf = (regex) => texts.filter((text) => regex.test(text));
    expect(matchesOf(new RegExp(sent, 'u'))).toEqual(matchesOf(new RegExp(written)));
  });
  fc.assert(isSame, { numRuns: 500 });
});
