/** The values known today, offered by the editor, and any that a server adds later. */
export type Open<Known extends string> = Known | (string & {});

declare enum Unlisted {
  tag = '(unlisted)',
}

/**
 * The `type` of something this package does not know. At run time it can be any string. Declaring it as `string` would
 * switch off narrowing and let typos through, so only vendor-prefixed names such as `acme:trace` compare without a cast.
 */
export type UnknownType = Unlisted | `${string}:${string}`;
