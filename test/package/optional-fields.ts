import ts from 'typescript';

/**
 * The optional fields that refuse `undefined` under `exactOptionalPropertyTypes`, in whatever a user can pass to the
 * functions, classes and methods of these modules, or name as options or parameters. Nested settings count too.
 */
export function fieldsThatRefuseUndefined(paths, options) {
  const program = ts.createProgram(paths, { ...options, strict: true, exactOptionalPropertyTypes: true });
  const checker = program.getTypeChecker();
  const isOurs = (node) => node && !/node_modules\/(?!responses-client\/dist)/.test(node.getSourceFile().fileName);
  const isPublic = ({ name, valueDeclaration: node }) =>
    isOurs(node) && !name.startsWith('#') && !ts.isInternalDeclaration(node);
  const found = new Set();
  const checked = new Set();
  const reached = new Set();

  // Items, parts, tools and replies are what a server gave or a helper made, and are passed on as they are.
  const isData = (type) =>
    type
      .getProperties()
      .some(({ name, flags }) => !(flags & ts.SymbolFlags.Optional) && /^(id|type|rateLimits|card|call)$/.test(name)) &&
    !/Options$/.test(type.symbol?.name);

  function checkInput(given) {
    const type = checker.getBaseConstraintOfType(given) ?? given;
    if (checked.has(type)) return;
    checked.add(type);
    if (type.isUnion()) return type.types.forEach(checkInput);
    if (type.symbol?.flags & ts.SymbolFlags.Class || checker.isArrayLikeType(type) || isData(type)) return;
    for (const field of type.getProperties()) {
      const node = field.declarations?.[0];
      if (!isOurs(node)) continue;
      const fieldType = checker.getTypeOfSymbol(field);
      if (field.flags & ts.SymbolFlags.Optional && !acceptsUndefined(fieldType)) found.add(node);
      checkInput(fieldType);
    }
  }

  // With the flag on, a field that is only optional has a marker in its type that is not the real `undefined`.
  const acceptsUndefined = (type) =>
    (type.isUnion() ? type.types : [type]).some(
      (member) => member === checker.getUndefinedType() || member.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown),
    );

  function checkCallable(type) {
    if (reached.has(type)) return;
    reached.add(type);
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      if (signature.declaration && ts.isInternalDeclaration(signature.declaration)) continue;
      for (const parameter of signature.parameters) checkInput(checker.getTypeOfSymbol(parameter));
    }
    for (const member of type.getProperties().filter(isPublic)) checkCallable(checker.getTypeOfSymbol(member));
  }

  for (const path of paths) {
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const declared = checker.getDeclaredTypeOfSymbol(symbol);
      if (/(Options|Params)$/.test(exported.name)) checkInput(declared);
      if (symbol.flags & ts.SymbolFlags.Value) checkCallable(checker.getTypeOfSymbol(symbol));
      // A user only supplies an MCP client. It is this package that calls the methods.
      if (exported.name !== 'McpClient') checkCallable(declared);
    }
  }
  return [...found];
}
