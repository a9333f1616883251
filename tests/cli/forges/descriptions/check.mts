// Reads exchanges with the fake forges from stdin, one JSON object per line. Prints, as JSON, the
// operations that they used and each way in which they differ from the vendors' API descriptions.

import { readFileSync } from "node:fs";
import { buildClientSchema, parse, validate } from "graphql";
import { type Description, fromAzureClients, fromOpenApi, type Operation } from "./operations.mjs";
import { departures, type Json } from "./values.mjs";

interface Exchange {
  forge: string;
  method: string;
  path: string;
  query: string[];
  request: Json;
  status: number;
  reply: Json;
}

interface Service {
  description: Description;
  /** What precedes the paths of the description. */
  root: RegExp;
  /** The parameters that every operation takes, and that the description gives only in its prose. */
  common: string[];
  hasSubtypes?: boolean;
  wrapsLists?: boolean;
}

const packages = new URL("node_modules", import.meta.url).pathname;
const bitbucket = (kind: string) =>
  fromOpenApi(`${packages}/@coderabbitai/bitbucket/dist/${kind}/openapi/openapi-typescript.d.ts`);
const areas = ["Git", "Locations", "WorkItemTracking"];
const services: Record<string, Service> = {
  Azure: {
    description: fromAzureClients(`${packages}/azure-devops-extension-api`, areas),
    root: /^\/main/,
    common: ["api-version"],
    wrapsLists: true,
  },
  Bitbucket: { description: bitbucket("server"), root: /^\/rest/, common: [] },
  BitbucketCloud: {
    description: bitbucket("cloud"),
    root: /^\/api\/2\.0/,
    common: ["page", "pagelen", "q", "sort"],
    hasSubtypes: true,
  },
  GitHub: {
    description: fromOpenApi(`${packages}/@octokit/openapi-types/types.d.ts`),
    root: /^\/api\/v3/,
    common: [],
  },
};
const introspection = readFileSync(`${packages}/@octokit/graphql-schema/schema.json`, "utf8");
const graphqlSchema = buildClientSchema(JSON.parse(introspection), { assumeValid: true });

/**
 * The operation that matches an exchange. If several do, the one with the most literal path parts.
 */
function operationOf({ description, root }: Service, exchange: Exchange): Operation | undefined {
  const parts = exchange.path.replace(root, "").toLowerCase().split("/");
  const fits = ({ method, template }: Operation) => {
    const wanted = template.toLowerCase().split("/");
    return (
      method === exchange.method &&
      wanted.length === parts.length &&
      wanted.every((part, index) => part.startsWith("{") || part === parts[index])
    );
  };
  const variables = (operation: Operation) => operation.template.split("{").length;
  return description.operations.filter(fits).sort((a, b) => variables(a) - variables(b))[0];
}

function inside(value: Json, name: string): Json | undefined {
  return value && typeof value === "object" && !Array.isArray(value) ? value[name] : undefined;
}

function check(service: Service, operation: Operation, exchange: Exchange): string[] {
  const { checker, schema } = service.description;
  const rules = { checker, subtype: service.hasSubtypes ? schema : undefined };
  const { request, status } = exchange;
  const found = exchange.query
    .filter((name) => !operation.query.includes(name) && !service.common.includes(name))
    .map((name) => `the parameter ${name} is unknown`);
  if (request !== null && operation.body) {
    // Microsoft's types mark no field as optional.
    const needsRequired = !service.wrapsLists;
    found.push(...departures(request, operation.body, "request", { ...rules, needsRequired }));
  } else if (request !== null) {
    found.push("it takes no body");
  }
  const type = operation.reply(status);
  // The descriptions list only some of the errors.
  if (type === undefined && status < 300) {
    found.push(`it never answers ${status}`);
  }
  if (type) {
    const isWrapped = service.wrapsLists && checker.isArrayLikeType(type);
    const reply = isWrapped ? (inside(exchange.reply, "value") ?? {}) : exchange.reply;
    found.push(...departures(reply, type, "reply", { ...rules, needsRequired: false }));
  }
  return found;
}

const [used, found] = [new Set<string>(), new Set<string>()];
for (const line of new Set(readFileSync(0, "utf8").split("\n").filter(Boolean))) {
  const exchange: Exchange = JSON.parse(line);
  const service = services[exchange.forge];
  if (!service) {
    continue;
  }
  const query = exchange.path.endsWith("/graphql") && inside(exchange.request, "query");
  const operation = operationOf(service, exchange);
  const name = `${exchange.forge} ${exchange.method} ${operation?.template ?? exchange.path}`;
  const faults =
    typeof query === "string"
      ? validate(graphqlSchema, parse(query)).map((error) => error.message)
      : operation
        ? check(service, operation, exchange)
        : ["there is no such operation"];
  used.add(name);
  for (const fault of faults) {
    found.add(`${name}: ${fault}`);
  }
}
console.log(JSON.stringify({ operations: [...used].sort(), departures: [...found].sort() }));
