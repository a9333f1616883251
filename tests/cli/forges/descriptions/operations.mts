// Reads the operations of an API from a vendor's package.

import { readFileSync } from "node:fs";
import ts from "typescript";
import { field } from "./values.mjs";

export interface Operation {
  method: string;
  /** Such as `/repos/{owner}/{repo}`. */
  template: string;
  query: string[];
  body: ts.Type | undefined;
  /** The type of a reply with this status: `null` if it is not given, `undefined` if there is no such reply. */
  reply: (status: number) => ts.Type | null | undefined;
}

export interface Description {
  checker: ts.TypeChecker;
  operations: Operation[];
  schema?: (name: string) => ts.Type | undefined;
}

function load(files: string[]): [ts.TypeChecker, (file: string, name: string) => ts.Type] {
  const options = { strict: true, types: [], lib: ["lib.es5.d.ts"] };
  const host = ts.createCompilerHost(options);
  // Remove this type. It allows any other field, and makes a subtype lose its inherited fields.
  const anyField = "Readonly<Record<string, unknown>>";
  host.readFile = (file) => ts.sys.readFile(file)?.replaceAll(anyField, "{}");
  const program = ts.createProgram(files, options, host);
  const checker = program.getTypeChecker();
  const exported = (file: string, name: string) => {
    const source = program.getSourceFile(file);
    const module = source && checker.getSymbolAtLocation(source);
    const symbol = module && checker.tryGetMemberInModuleExports(name, module);
    if (!symbol) {
      throw new Error(`${file} does not export ${name}`);
    }
    return checker.getDeclaredTypeOfSymbol(symbol);
  };
  return [checker, exported];
}

/** Reads an OpenAPI description, in the form that `openapi-typescript` generates. */
export function fromOpenApi(file: string): Description {
  const [checker, exported] = load([file]);
  const at = (type: ts.Type | undefined, ...names: string[]) =>
    names.reduce((type, name) => field(checker, type, name), type);
  const names = (type: ts.Type | undefined) =>
    type ? checker.getPropertiesOfType(checker.getNonNullableType(type)).map((it) => it.name) : [];
  const json = (holder: ts.Type | undefined) => {
    const content = at(holder, "content");
    const kind = names(content).find((kind) => kind.includes("json") || kind === "*/*");
    return kind ? at(content, kind) : undefined;
  };
  const paths = exported(file, "paths");
  const operations = names(paths).flatMap((template) =>
    ["get", "post", "put", "patch", "delete"].flatMap((method): Operation[] => {
      const type = at(paths, template, method);
      if (!type) {
        return [];
      }
      const reply = (status: number) => {
        const response = at(type, "responses", String(status)) ?? at(type, "responses", "default");
        return response && (json(response) ?? null);
      };
      const query = names(at(type, "parameters", "query"));
      const body = json(at(type, "requestBody"));
      return [{ method: method.toUpperCase(), template, query, body, reply }];
    }),
  );
  const components = exported(file, "components");
  return { checker, operations, schema: (name) => at(components, "schemas", name) };
}

/**
 * Reads Microsoft's generated clients: the routes from the code, and the types from its `.d.ts`.
 */
export function fromAzureClients(folder: string, areas: string[]): Description {
  const declarations = (area: string) => `${folder}/${area}/${area}Client.d.ts`;
  const [checker, exported] = load(areas.map(declarations));
  const operations = areas.flatMap((area) => {
    const client = exported(declarations(area), `${area}RestClient`);
    const code = readFileSync(`${folder}/esm/${area}/${area}Client.js`, "utf8");
    return code.split("\n    async ").flatMap((text): Operation[] => {
      const find = (pattern: RegExp) => pattern.exec(text)?.[1];
      const keys = (block = "") => [...block.matchAll(/([$\w.]+)'?:/g)].map((it) => it[1] ?? "");
      const route = find(/routeTemplate: "(.*)"/);
      const signature = field(checker, client, find(/^(\w+)/) ?? "")?.getCallSignatures()[0];
      if (!route || !signature) {
        return [];
      }
      const parameter = (name: string | undefined) => {
        const symbol = signature.parameters.find((it) => it.name === name);
        return symbol && checker.getNonNullableType(checker.getTypeOfSymbol(symbol));
      };
      // A route leaves out the parts that an operation does not fill.
      const filled = keys(find(/routeValues: \{([^}]*)\}/)).map((name) => `{${name}}`);
      const parts = route.split("/").filter((it) => !it.startsWith("{") || filled.includes(it));
      const query = keys(find(/queryValues = \{([^}]*)\}/)).flatMap((name) => [
        name,
        ...(parameter(name)?.getProperties() ?? []).map((inner) => `${name}.${inner.name}`),
      ]);
      const result = checker.getAwaitedType(signature.getReturnType());
      const reply = result && !(result.flags & ts.TypeFlags.Void) ? result : null;
      return [
        {
          method: find(/method: "(\w+)"/) ?? "GET",
          template: `/${parts.join("/")}`,
          query,
          body: parameter(find(/\n\s+body: (\w+)/)),
          reply: (status) => (status < 300 ? reply : undefined),
        },
      ];
    });
  });
  return { checker, operations };
}
