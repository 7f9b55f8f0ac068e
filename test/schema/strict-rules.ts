const KEYWORDS = new Set(
  `type enum anyOf description $defs $ref pattern format minimum maximum exclusiveMinimum exclusiveMaximum
   multipleOf minItems maxItems items properties required additionalProperties`.split(/\s+/),
);
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];

/** Every way in which a schema breaks the rules of strict mode, checked independently of the converter. */
export function strictViolations(root) {
  const found = root.type === 'object' && !root.anyOf ? [] : ['the root is not an object'];
  const visit = (node, at) => {
    const keys = Object.keys(node);
    const flag = (broken, rule) => broken && found.push(`${at}: ${rule}`);
    for (const key of keys) flag(!KEYWORDS.has(key), `has ${key}`);
    flag(!node.type && !node.anyOf && !node.$ref, 'has no type');
    flag(node.$ref && keys.length > 1, 'has keywords beside $ref');
    flag(node.$ref && !root.$defs?.[node.$ref.replace('#/$defs/', '')], 'refers to nothing');
    flag(node.format && !FORMATS.includes(node.format), 'has an unknown format');
    flag(/\(\?<?[=!]/.test(node.pattern ?? ''), 'has a lookaround');
    flag(node.pattern && !/^\^.*\$$/.test(node.pattern), 'has a pattern that is not anchored');
    flag(/\\\w|\(\?/.test(node.pattern ?? ''), 'has a pattern that local servers cannot compile');
    flag(node.pattern && node.format, 'has a pattern beside a format');
    flag(/["\n]/.test(node.enum?.join('') ?? ''), 'has a quote or a line break in an enum');
    flag(node.type === 'array' && !node.items, 'has no items');
    if (node.type === 'object') {
      flag(node.additionalProperties !== false, 'is open');
      flag(String(node.required) !== String(Object.keys(node.properties)), 'has optional keys');
    }
    const children = { ...node.properties, ...node.$defs, ...node.anyOf, ...(node.items && { '[]': node.items }) };
    for (const [key, child] of Object.entries(children)) visit(child, `${at}/${key}`);
  };
  visit(root, '#');
  return found;
}
