// What `#function-tool` is on Node. `functionTool()` is synchronous and needs the schema code, which a program that
// never calls it should not have to load. Only `require` can do both. The build ships this file as it is, beside the
// one that it names, and bundlers can follow it.

exports.makeFunctionTool = (options) => require('./function-tool.cjs').makeFunctionTool(options);
